#pragma once

#include "IR/Graph.h"
#include "Runtime/Module/Exchange.h"
#include "Runtime/Module/Printing.h"

#include <span>

namespace ptoc {

/// What one parameter is bound to: dense memory for a tensor, else a 64-bit word.
struct ReferenceArgument {
  std::span<std::byte> memory = {};
  int64_t word = 0;
};

struct ReferenceSettings {
  /// If given, it is warned once of each place where valid elements are silently dropped.
  Diagnostics *strictValid = nullptr;
  PrintHook print = {};
  const Program *program = nullptr; ///< Needed if the kernel calls blocks.
  /// Takes up the freedom that the graph claims: independent trips run backwards, and fresh memory holds NaN.
  bool isWary = false;
  /// If given, sums and functions of floats get rounding errors, which each seed draws differently.
  std::optional<uint64_t> noiseSeed = {};
  /// Carries out an exchange among `worldSize` ranks. Needed if the kernel has one.
  std::function<void(const ExchangeCall &)> exchange = {};
  int worldSize = 1;
  /// Is called on each trip of a loop, and may throw to end the run.
  std::function<void()> onTrip = {};
};

/// Runs a verified kernel at any stage before that of device instructions, with one argument for each of its
/// parameters. A failed `check` is thrown as `Error`, as is `InvalidGraph` for a graph that breaks its rules
/// at run time.
void interpret(const Function &kernel, llvm::ArrayRef<ReferenceArgument> arguments,
               const ReferenceSettings &settings = {});

} // namespace ptoc
