#pragma once

#include "Runtime/Schedule/Stitcher.h"

namespace ptoc::runtime {

/// Spares interpreting a loop that only checks, such as the one over an index tensor. It runs the body once,
/// on the ranges that its scalars have over all the trips.
class CheckScreen {
public:
  struct Range {
    int64_t low, high;
  };

  explicit CheckScreen(Stitcher &stitcher) : stitcher(stitcher) {}

  /// True only if no trip can fail a check or have any other effect.
  bool provesHarmless(const control::Loop &loop, std::span<const int64_t> registers);

private:
  using Statements = std::span<const control::Statement>;

  /// `trips` bounds how often the statements run.
  bool allPass(Statements statements, int64_t trips);
  bool passes(const control::Loop &loop, int64_t trips);
  bool passes(const control::Check &check, int64_t) { return rangeOf(check.condition).low > 0; }
  bool passes(const auto &, int64_t) { return false; }
  bool passes(const control::ReadScalar &read, Statements rest, int64_t trips);
  Range rangeOf(Reg reg) const;
  void set(Reg reg, Range range) { known[reg] = {range, attempt}; }

  struct Known {
    Range range;
    uint64_t attempt; ///< A register from an earlier attempt has its one value in `values`.
  };

  Stitcher &stitcher;
  std::span<const int64_t> values;
  std::vector<Known> known;
  uint64_t attempt = 0;
  int readsLeft = 0;
};

} // namespace ptoc::runtime
