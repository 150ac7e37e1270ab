#pragma once

#include "Frontend/Syntax/Reporter.h"
#include "IR/Graph.h"

namespace ptoc::frontend {

/// Reports each collective under a branch, or in a loop, that `rank()` steers. What depends on the contents
/// of a tensor is left to the launch; for that, each exchange gets a number of its own as its last argument.
void reviewCollectives(const Function &kernel, Reporter &reporter);

} // namespace ptoc::frontend
