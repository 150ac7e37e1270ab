#pragma once

#include "IR/Graph.h"
#include "Tools/Launch/Compare.h"
#include "Tools/Launch/Executor.h"

#include <functional>

namespace ptoc {

/// Judges launches on one set of arguments by the reference.
class Oracle {
public:
  using Launch = std::function<void(const Arguments &)>;

  struct Verdict {
    std::optional<Diagnostic> fault = {};
    /// It differs from the reference, but only where rounding decides: a near tie, or a sum that cancels.
    bool dependsOnRounding = false;
  };

  /// Runs the reference, and throws its error if it fails. Neither this nor `judge` changes the arguments.
  Oracle(const Program &original, const Arguments &arguments, launch::Tolerance tolerance);

  /// An error that a wrong graph can cause is a fault. Any other is thrown.
  Verdict judge(const Launch &launch);

private:
  using Outputs = std::vector<launch::Tensor>;

  Outputs outputsOf(const Launch &launch) const;
  std::optional<Diagnostic> compare(const Outputs &got, const Outputs &wanted) const;
  /// Runs the reference with other rounding errors. False once it has done so often enough.
  bool widenSpread();
  /// What the reference gives, but `got` where that is within reach of rounding errors.
  Outputs excusing(const Outputs &got) const;
  Verdict judgeError(const Diagnostic &error);

  const Program &original;
  const Arguments &arguments;
  launch::Tolerance tolerance;
  Outputs want;

  uint64_t noisyRuns = 0;
  std::vector<std::vector<float>> spread; ///< By output and element: the farthest that noise has moved it.
  std::vector<ErrorCode> noisyErrors;
};

} // namespace ptoc
