#pragma once

#include "Runtime/Module/ControlProgram.h"

#include <array>

namespace ptoc::runtime {

/// The row lengths, in bytes, that strided accesses to one buffer have used; 0 where there is none yet.
using Pitches = std::array<int64_t, 3>;

/// Bounds a set of bytes in one buffer: the range of their offsets, and the range of their offsets modulo
/// each of the buffer's pitches. The latter tell apart column blocks, whose offset ranges interleave.
/// Two sets can share a byte only if all their ranges overlap.
struct Box {
  static constexpr size_t Ranges = 1 + std::tuple_size_v<Pitches>;

  std::array<int64_t, Ranges> begin, end;

  static Box everything() {
    Box box{};
    box.end.fill(INT64_MAX);
    return box;
  }

  bool operator==(const Box &) const = default;

  bool overlaps(const Box &other) const {
    for (size_t i = 0; i < Ranges; ++i)
      if (begin[i] >= other.end[i] || other.begin[i] >= end[i])
        return false;
    return true;
  }

  void include(const Box &other) {
    for (size_t i = 0; i < Ranges; ++i) {
      begin[i] = std::min(begin[i], other.begin[i]);
      end[i] = std::max(end[i], other.end[i]);
    }
  }
};

/// None if the region is empty. The pitches that it shows are added to `pitches` while there is room.
std::optional<Box> boxOf(const control::StridedRegion &region, const int64_t *registers, Pitches &pitches);
/// The box of `size` adjacent bytes.
Box boxOf(int64_t offset, int64_t size, const Pitches &pitches);

} // namespace ptoc::runtime
