#pragma once

// The parts of the `expand` pass. Each builds the equal of `op` from simpler operations.

#include "IR/Builder.h"

namespace ptoc {

/// The lines of a `sort` are this many times their length apart.
inline constexpr int64_t SortPitch = 4;

Value *expandArgReduce(const Builder &builder, const Op &op);
/// With `sort` where that is quicker, if `hasSort`.
Value *expandArgsort(const Builder &builder, const Op &op, bool hasSort);
/// An `argsort` of `x` that gives `result`, as one `sort`.
Value *sortLines(const Builder &builder, Value *x, int axis, bool descending, const Type &result);

/// `length` elements of `x` along `axis`, from `start`.
Value *slice(const Builder &builder, Value *x, int axis, Sym start, Sym length);

/// A temporary that holds `x`, stretched to `like`.
Value *bufferHolding(const Builder &builder, Value *x, const Type &like);
/// The contents of `buffer`, with the valid extents of `like`.
Value *readAs(const Builder &builder, Value *buffer, const Type &like);

/// The result of a `reduce` over nothing.
Sym identityOf(Reduction kind, DType dtype);

} // namespace ptoc
