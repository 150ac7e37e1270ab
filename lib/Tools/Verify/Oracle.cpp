#include "Tools/Verify/Oracle.h"

#include "Tools/Verify/ReferenceExecutor.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace ptoc {
namespace {

/// A choice that rounding decides falls the other way in about every second run.
constexpr uint64_t MostNoisyRuns = 16;
/// So few runs show only roughly how far an element can move.
constexpr double SpreadMargin = 4;

long double distance(long double a, long double b) {
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : INFINITY;
}

} // namespace

Oracle::Oracle(const Program &original, const Arguments &arguments, launch::Tolerance tolerance)
    : original(original), arguments(arguments), tolerance(tolerance),
      want(outputsOf([&](const Arguments &own) { runOnReference(original, own, {}); })) {}

Oracle::Outputs Oracle::outputsOf(const Launch &launch) const {
  Outputs outputs;
  Arguments own = arguments;
  for (const auto &[i, parameter] : llvm::enumerate(arguments.signature().parameters)) {
    if (!parameter.isOutput())
      continue;
    const TensorArgument &initial = arguments.tensor(i);
    std::byte *copy = outputs.emplace_back(parameter.name, parameter.dtype, initial.shape).element(0);
    std::copy_n(initial.data, initial.bytes, copy);
    own.setData(i, copy);
  }
  launch(own);
  return outputs;
}

std::optional<Diagnostic> Oracle::compare(const Outputs &got, const Outputs &wanted) const {
  std::optional<Diagnostic> mismatch;
  for (const auto &[output, expected] : llvm::zip_equal(got, wanted)) {
    const std::optional<std::string> difference = launch::describeDifference(output, expected, tolerance);
    if (difference && mismatch)
      mismatch->notes.push_back({{}, *difference});
    else if (difference)
      mismatch = {ErrorCode::Mismatch, *difference};
  }
  return mismatch;
}

bool Oracle::widenSpread() {
  if (noisyRuns == MostNoisyRuns)
    return false;
  spread.resize(want.size());
  for (auto [moves, output] : llvm::zip(spread, want))
    moves.resize(output.size());
  try {
    const Outputs noisy =
        outputsOf([&](const Arguments &own) { runOnReference(original, own, {.noiseSeed = noisyRuns++}); });
    for (auto [moves, got, wanted] : llvm::zip(spread, noisy, want))
      for (auto [i, farthest] : llvm::enumerate(moves))
        farthest = std::max<float>(farthest, distance(got.valueAt(i), wanted.valueAt(i)));
  } catch (const Error &error) {
    noisyErrors.push_back(error.diagnostic().code);
  }
  return true;
}

Oracle::Outputs Oracle::excusing(const Outputs &got) const {
  Outputs excused;
  for (const auto &[moves, output, wanted] : llvm::zip(spread, got, want)) {
    const launch::Tensor &copy = excused.emplace_back(wanted.clone());
    for (const auto [i, farthest] : llvm::enumerate(moves))
      if (distance(output.valueAt(i), wanted.valueAt(i)) <= SpreadMargin * farthest)
        copy.setBits(i, output.bitsAt(i));
  }
  return excused;
}

Oracle::Verdict Oracle::judgeError(const Diagnostic &error) {
  using enum ErrorCode;
  if (llvm::is_contained({OutOfMemory, LimitExceeded, ToolFailed, DeviceUnavailable, BadUsage, CompilerBug},
                         error.code))
    throw Error(error);
  // One of the program's own checks may hang on a rounding.
  const bool isCheck = !llvm::is_contained({InvalidGraph, IllegalBlock, BadModule, Hazard}, error.code);
  while (isCheck && !llvm::is_contained(noisyErrors, error.code) && widenSpread()) {
  }
  return llvm::is_contained(noisyErrors, error.code) ? Verdict{.dependsOnRounding = true} : Verdict{error};
}

Oracle::Verdict Oracle::judge(const Launch &launch) {
  Outputs got;
  try {
    got = outputsOf(launch);
  } catch (const Error &error) {
    return judgeError(error.diagnostic());
  }
  std::optional<Diagnostic> mismatch = compare(got, want);
  if (!mismatch)
    return {};
  do {
    if (noisyRuns > 0 && !compare(got, excusing(got)))
      return {.dependsOnRounding = true};
  } while (widenSpread());
  return {std::move(mismatch)};
}

} // namespace ptoc
