// What the operations share: ranks, sizes that must agree, and scalars as tensors.
#pragma once

#include "Frontend/Semantics/Emitter.h"

namespace ptoc::frontend {

/// Whether some entry is 0 or less.
Sym anyEmpty(llvm::ArrayRef<Sym> extents);

/// `size`, checked not to be negative.
Sym checkedSize(Emitter &emitter, Sym size);
/// The valid extents of `type` once its axes of size 1 are stretched to `shape`.
Syms stretchedValid(const Type &type, llvm::ArrayRef<Sym> shape);

/// The corner of `x` that has this shape and these valid extents, which `x` must cover.
Value *corner(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> shape, llvm::ArrayRef<Sym> valid);
/// `x` with `size` on `axis`, which has been checked to equal its own. Types that agree can be fused.
Value *resized(Emitter &emitter, Value *x, int axis, Sym size);
/// `x` as `type`, which differs only by axes of size 1 or has the same elements valid.
Value *reshaped(Emitter &emitter, Value *x, Type type);
/// Adds leading axes of size 1.
Value *withRank(Emitter &emitter, Value *x, int rank);
/// Adds an axis of size 1 before `axis`.
Value *withAxis(Emitter &emitter, Value *x, int axis);
/// Removes axes of size 1; if one is empty, so is the result. With none left, the shape is [1].
Value *withoutAxes(Emitter &emitter, Value *x, llvm::ArrayRef<int> axes);
Value *transposed(Emitter &emitter, Value *x, int first, int second);
/// `x` with `shape`, which has as many elements; an error if its valid region is no box there.
Value *reshape(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> shape);

/// Gives the tensors one rank, and one size on each axis where they are not stretched. The last
/// `ownAxes` axes are left alone.
void broadcastTogether(Emitter &emitter, llvm::MutableArrayRef<Value *> tensors, int ownAxes = 0);
/// `x` at the rank of `shape`, each size being that of `shape` or the constant 1.
Value *broadcastable(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> shape);

void requireSameDType(Emitter &emitter, const Value *a, const Value *b);
/// The advice to cast a tensor of type `from` to `to`, with a warning if that can change its values.
std::string castAdvice(DType from, DType to);

/// Whether an integer is from `lowest` to `highest`.
Sym isWithin(Sym value, int64_t lowest, int64_t highest);
/// Whether an integer is in the range of an integer type.
inline Sym fitsIn(Sym value, DType dtype) {
  return isWithin(value, lowestInteger(dtype), highestInteger(dtype));
}
/// Checks that the operation can number `length` positions with `bits` bits.
void requirePositionsFit(Emitter &emitter, Sym length, int bits = precisionOf(DType::I32));
/// `scalar` as an element of `dtype`. Refuses a float for an integer type, an integer that such a type cannot
/// hold, and a constant that would become infinite.
Sym elementOf(Emitter &emitter, const Object &scalar, DType dtype);

/// A tensor of `type` in which every element is `scalar`.
Value *filled(Emitter &emitter, const Object &scalar, Type type);
/// The same with `rank` axes of size 1.
Value *splat(Emitter &emitter, const Object &scalar, DType dtype, int rank);

} // namespace ptoc::frontend
