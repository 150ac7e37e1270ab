#pragma once

#include "Compiler/Options.h"
#include "Target/Backend.h"

namespace ptoc {

/// The back end that `options` ask for. `fixed` is the target that the input was made for, or empty.
std::unique_ptr<Backend> createBackend(const TargetOptions &options, llvm::StringRef fixed = {},
                                       bool isolatesTrips = false);

/// Throws `BadUsage` if `options` ask for another target than `fixed`.
void requireTarget(const TargetOptions &options, llvm::StringRef fixed);

} // namespace ptoc
