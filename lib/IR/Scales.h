#pragma once

// For a target that multiplies narrow floats itself, a `matmul` or `matmul_into` may end in two more
// operands: the scales of its left and its right one. They are `i16`, each a pair of `f8e8m0` codes, and lie
// like their operand. In such a product, a `u8` operand holds two `f4e2m1` in each element, along the depth.

#include "IR/Graph.h"

namespace ptoc {

/// Both or none.
inline llvm::ArrayRef<Value *> scalesOf(const Op &product) {
  return llvm::ArrayRef(product.operands).drop_front(product.kind == OpKind::MatmulInto ? 3 : 2);
}

/// How many elements of such an operand, along the depth, share one element of its scales.
constexpr int64_t depthPerScales(DType operand) { return operand == DType::U8 ? ScaleGroup : 2 * ScaleGroup; }

/// Whether that operand of a `matmul` has the rows of the result, and then the depth.
constexpr bool isOnLeft(size_t operand) { return operand % 2 == 0; }

} // namespace ptoc
