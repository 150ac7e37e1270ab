#pragma once

// Finds the stored bytes behind the right operand of a product of integers.

#include "IR/Builder.h"
#include "IR/GroupedProduct.h"

namespace ptoc::host {

/// What Kernels/ptoc_multiply_groups.h takes.
struct GroupedLimits {
  /// A group is a multiple of this many elements, and a span of nibbles is 1 or a multiple of half as many.
  static constexpr int64_t Block = 32;
  /// The result has room for a multiple of this many columns.
  static constexpr int64_t Panel = 16;
  static constexpr int64_t MostRows = 64, ScratchBytes = 128 << 10;
};

/// Lines of codes in memory. An element is `(code ^ flip) - offset`, where a byte is signed and a nibble is
/// not.
struct Codes {
  Value *buffer;
  Sym start, lineStride; ///< In bytes.
  int64_t span = 0;      ///< 0 for bytes; else how far an element is from the one in its byte's high nibble.
  int64_t flip = 0, offset = 0;
};

/// `operand` is a load of [groups, group, lines] in the nest `product`. If nests of the region only unpack
/// it, this gives what they read, provided that it is still there at `user`. Otherwise it gives the operand
/// itself. None if a line is not contiguous.
std::optional<Codes> codesOf(const Op &operand, const Region &region, const Op &product, const Op &user);

} // namespace ptoc::host
