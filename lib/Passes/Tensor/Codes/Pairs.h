#pragma once

// Four-bit codes lie two to a byte along the last axis of a parameter. These are its *pairs*.

#include "IR/Builder.h"

namespace ptoc::codes {

/// How the halves of each byte get side by side. A device has no quick way to interleave, so it spreads each
/// byte over 16 bits, and reads those again as bytes.
enum class Unpacking : uint8_t { Interleave, Spread };

/// The bytes that hold the elements of `type`.
Type pairsTypeOf(Type type);

/// The codes, one in each byte, of a tensor of `type` that begins with the first of `pairs`.
Value *unpack(const Builder &builder, Value *pairs, const Type &type, Unpacking way);
/// The pairs of the first `length` codes of each row, which is even. A stretched code fills both halves.
Value *pack(const Builder &builder, Value *codes, Sym length);

/// The pairs of the result of `op`, given those of its first operand. Null if it would split a byte.
Value *moveWholePairs(const Builder &builder, const Op &op, Value *pairs);
/// The codes that a `view` picks from `pairs`. Only the bytes around those are unpacked.
Value *unpackWindow(const Builder &builder, const Op &view, Value *pairs, Unpacking way);

/// When a `write` changes only whole bytes.
Sym writesWholePairs(const Op &write);
void writePairs(const Builder &builder, const Op &write, Value *pairs, Value *buffer);
/// For any `write`. It reads and rewrites the bytes around its elements.
void writeAmongPairs(const Builder &builder, const Op &write, Value *codes, Value *buffer, Unpacking way);

bool scattersWholePairs(const Op &scatter);
void scatterPairs(const Builder &builder, const Op &scatter, Value *pairs, Value *buffer);

} // namespace ptoc::codes
