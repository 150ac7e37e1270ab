#pragma once

#include "Support/DType.h"

#include <array>
#include <cstddef>
#include <optional>
#include <span>

namespace ptoc::capi {

/// Where the elements of a tensor argument lie: in the first corner of a dense tensor.
struct Placement {
  using Sizes = std::array<int64_t, MaxRank>;

  std::byte *data = nullptr; ///< Null if there are none, or they were not given.
  std::optional<int> card;   ///< None for the host's memory.
  int rank = 0;
  int64_t bytes = 0; ///< From the first element to the end of the last.
  int64_t elementSize = 0;
  Sizes shape{}, whole{};
  std::optional<uint32_t> sharedWith; ///< Of an input: the output that has the very same elements.

  /// How many of the first axes it takes to hold all whose strides are not dense.
  uint32_t stridedAxes() const;
  std::span<const int64_t> sizes() const { return std::span(shape).first(rank); }
  bool hasSameElements(const Placement &other) const;
  /// False only if they have no byte in common, as the keys and the values of one interleaved cache.
  bool mayOverlap(const Placement &other) const;
};

/// The shape of a dense tensor that has one with these strides as its first corner, if there is any.
std::optional<Placement::Sizes> wholeAround(std::span<const int64_t> shape, std::span<const int64_t> strides);

} // namespace ptoc::capi
