#pragma once

#include "Tools/Profile/Recording.h"

#include <iosfwd>

namespace ptoc::profile {

/// What `--profile` prints. The recording is of a launch that completed, the fastest of `launches`.
void printReport(const Recording &recording, int64_t launches, std::ostream &out);

} // namespace ptoc::profile
