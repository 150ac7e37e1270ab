#pragma once

#include "IR/Sym.h"

namespace ptoc {

/// In elements; beyond every memory on a chip.
inline constexpr int64_t LargestTile = 1 << 20;

/// The least constant that provably bounds the extent of a tile. The prover can know more than `range()`.
inline int64_t provenBoundOf(Sym extent) {
  int64_t low = 0, high = std::min(extent.range().high, LargestTile) - 1;
  if (high < 1 || !provablyLessOrEqual(extent, high))
    return extent.range().high;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (provablyLessOrEqual(extent, middle))
      high = middle;
    else
      low = middle + 1;
  }
  return high;
}

} // namespace ptoc
