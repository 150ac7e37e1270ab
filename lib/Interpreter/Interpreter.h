#pragma once

#include "IR/Graph.h"

#include <span>

namespace ptoc {

/// What one parameter is bound to: dense memory for a tensor, else a 64-bit word.
struct ReferenceArgument {
  std::span<std::byte> memory = {};
  int64_t word = 0;
};

/// Runs a verified kernel of a Tensor Graph, with one argument for each of its parameters. A failed `check`
/// is thrown as `Error`, as is `InvalidGraph` for a graph that breaks its rules at run time.
/// `strictValid`, if given, is warned once of each place where valid elements are silently dropped.
void interpret(const Function &kernel, llvm::ArrayRef<ReferenceArgument> arguments,
               Diagnostics *strictValid = nullptr);

} // namespace ptoc
