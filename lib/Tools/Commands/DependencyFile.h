#pragma once

#include "Tools/Commands/Options.h"

namespace ptoc {

/// A Makefile rule that makes `output`, or the targets in `options`, depend on `source` and `included`.
/// `source` is empty for standard input.
std::string dependencyRules(const DependencyOptions &options, const std::string &output,
                            const std::string &source, llvm::ArrayRef<std::string> included);

} // namespace ptoc
