#pragma once

#include "Support/OutputFile.h"
#include "Tools/Profile/Recording.h"

namespace ptoc::profile {

/// In Chrome's trace event format, which Perfetto reads too.
void writeTrace(const Recording &recording, OutputFile &file);
/// What the trace has merged in order to stay small; empty if nothing.
std::string describeCoarsening(const Recording &recording);

} // namespace ptoc::profile
