#pragma once

#include "Tools/Profile/Recording.h"

namespace ptoc::profile {

std::string_view nameOf(Cause cause);
/// Completes "the batch ended at".
std::string_view nameOf(BatchEnd why);
/// What the cause means in this launch, and what to try.
std::string adviceFor(Cause cause, const Recording &recording);

} // namespace ptoc::profile
