#pragma once

#include "Driver/Options.h"
#include "Passes/Pass.h"

namespace ptoc {

/// Where a compile stops: at a graph of that stage, or at the end, where code is made.
using Goal = std::optional<Stage>;

/// The passes of `pipeline` that take `program` to `goal`. Throws `BadPassList` if `options` cannot work.
std::vector<const Pass *> selectPasses(const Pipeline &pipeline, const Program &program,
                                       const PassOptions &options, Goal goal);

/// A table with a line for each pass.
std::string describePasses(const Pipeline &pipeline);

} // namespace ptoc
