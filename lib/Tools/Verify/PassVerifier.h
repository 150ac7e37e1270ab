#pragma once

#include "Compiler/Context.h"
#include "Compiler/Options.h"
#include "Target/Backend.h"
#include "Tools/Launch/LaunchOptions.h"
#include "Tools/Verify/Oracle.h"

namespace ptoc {

/// The passes whose results `--verify=passes` checks.
struct PassesOnTrial {
  const CompileOptions &options;
  Pipeline pipeline;
  /// Finishes a graph of device instructions. It has the same passes, each in its most conservative form.
  Pipeline finishing;
  const Backend &backend;
};

/// Runs the graph after each pass, with a line for each on `report`, and throws `Mismatch` for the first that
/// does not give what the oracle wants. `original` is the graph that the oracle runs.
void verifyPasses(const PassesOnTrial &passes, const Program &original, size_t kernel, Oracle &oracle,
                  LaunchSettings settings, Context &context, std::ostream &report);

using ExecutorFactory = std::function<std::unique_ptr<Executor>()>;

/// An executor that verifies each pass, and then what `compile` gives, before it launches that.
std::unique_ptr<Executor> createPassVerifier(const Program &original, const CompileOptions &options,
                                             const LaunchOptions &launch, ExecutorFactory compile,
                                             Context &context);

} // namespace ptoc
