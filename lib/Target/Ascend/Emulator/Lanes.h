#pragma once

#include "Target/Ascend/Emulator/Core.h"

namespace ptoc::emu {

/// Where an operand of a vector intrinsic has its elements. The strides count blocks.
struct Operand {
  Pointer pointer;
  int64_t elementBytes, blockStride, repeatStride;
};

/// The elements that one vector intrinsic works on. A repeat has 256 bytes of its widest type. The mask
/// either picks lanes of each of the given repeats, or counts elements and so decides the repeats.
class Lanes {
public:
  Lanes(Call &call, int64_t givenRepeats, int64_t widestBytes);

  int64_t count() const { return total; }
  int64_t repeats() const { return repeatCount; }
  int64_t countIn(int64_t repeat) const { return std::min(perRepeat, total - repeat * perRepeat); }
  /// Throws `Fault` unless each repeat but the last is whole.
  void requireNoGaps() const;

  // These give room for `count` elements, or for as many bits. `slot` is one of `Core::spare`.
  std::byte *room(int slot, int64_t elementBytes) const;
  const std::byte *read(const Operand &operand, int slot, bool mayOverhang = false) const;
  /// The scalar `argument`, in every element.
  const std::byte *repeated(int argument, DType type, int slot) const;

  void write(const Operand &operand, const std::byte *elements) const;

private:
  /// Visits the offset and the length, in bytes, of each contiguous part of an operand, in order.
  void forEachRun(const Operand &operand, auto visit) const;
  bool isContiguous(const Operand &operand) const;

  Call &call;
  int64_t width;                ///< The lanes of a repeat.
  std::vector<ByteRange> picks; ///< The runs of lanes that are on.
  int64_t perRepeat = 0, repeatCount = 0, total = 0;
};

} // namespace ptoc::emu
