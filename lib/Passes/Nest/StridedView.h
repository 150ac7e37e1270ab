#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// Where a tensor's elements are: `offset + Σ strides[axis] * i[axis]` in `buffer`.
struct StridedView {
  Value *buffer;
  Sym offset;
  Syms strides;

  static StridedView whole(Value *buffer) { return {buffer, 0, contiguousStrides(buffer->type.shape)}; }
  StridedView at(llvm::ArrayRef<Sym> index) const { return {buffer, offset + dot(index, strides), strides}; }

  /// The elements that a `view` or a `write` picks.
  StridedView windowOf(const Op &op) const;

  /// The same elements in another shape; none if no strides describe them.
  std::optional<StridedView> reshaped(llvm::ArrayRef<Sym> from, llvm::ArrayRef<Sym> to) const;

  /// Where the result of a layout operation is, if its operand is here; none if that takes a copy.
  /// It never does when the operand is whole and row-major, for which pass `isWhole`.
  std::optional<StridedView> through(const Op &layout, bool isWhole = false) const;
};

/// For a reshape that only adds and drops axes of size 1: the result's axis for each of the operand's, or -1.
std::optional<llvm::SmallVector<int>> axesKeptBy(const Op &reshape);

} // namespace ptoc
