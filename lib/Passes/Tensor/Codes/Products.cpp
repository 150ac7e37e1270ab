#include "Passes/Tensor/Codes/Products.h"

#include "Passes/Tensor/Codes/Conversions.h"
#include "Passes/Tensor/Expand.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::codes {
namespace {

/// One side of a product.
struct Factor {
  const Value *x;
  Value *scales; ///< Their codes, or null.
  int axis;      ///< Of the depth.
};

class Widener {
public:
  Widener(const Builder &builder, CodesOf codesOf, Sym depth)
      : builder(builder), codesOf(codesOf), depth(depth) {}

  Value *widen(Factor factor) const {
    if (const Op *transpose = transposeGiving(factor.x))
      return widenBefore(*transpose, factor);
    const DType dtype = factor.x->type.dtype;
    if (factor.scales)
      return scaled(factor);
    const Formula numbers = decode({builder, codesOf(factor.x)}, dtype);
    return (isFloat(dtype) ? numbers.as(DType::BF16) : numbers.exactlyAs(DType::I8)).value;
  }

private:
  Value *widenBefore(const Op &transpose, Factor factor) const {
    llvm::SmallVector<int> order, inverse(factor.x->type.rank());
    for (const auto [axis, source] : llvm::enumerate(PermuteOp(transpose).order()))
      inverse[order.emplace_back(*source.constant())] = static_cast<int>(axis);
    Value *scales = factor.scales ? builder.permute(factor.scales, inverse) : nullptr;
    return builder.permute(widen({transpose.operands[0], scales, order[factor.axis]}), order);
  }

  Value *times(Value *codes, DType dtype, Value *scales) const {
    Value *numbers = decode({builder, codes}, dtype).value;
    Value *factors = decode({builder, scales}, DType::F8E8M0).value;
    return builder.cast(builder.value(OpKind::Mul, {numbers, factors}, numbers->type), DType::BF16);
  }

  /// The whole groups get an axis of their own, along which their scale stretches.
  Value *scaledGroups(Factor factor, Sym groups) const {
    const int axis = factor.axis;
    Value *codes = slice(builder, codesOf(factor.x), axis, 0, groups * ScaleGroup);
    Type grouped = codes->type;
    for (Syms *sizes : {&grouped.shape, &grouped.valid}) {
      (*sizes)[axis] = ScaleGroup;
      sizes->insert(sizes->begin() + axis, groups);
    }
    Value *numbers = times(builder.value(OpKind::Reshape, {codes}, grouped), factor.x->type.dtype,
                           builder.unsqueeze(slice(builder, factor.scales, axis, 0, groups), axis + 1));
    return builder.value(OpKind::Reshape, {numbers}, codes->type.withDType(DType::BF16));
  }

  Value *scaled(Factor factor) const {
    const int axis = factor.axis;
    const Sym groups = floorDiv(depth, ScaleGroup), rest = floorMod(depth, ScaleGroup);
    Value *head = scaledGroups(factor, groups);
    if (rest == 0)
      return head;
    Value *lastScale = slice(builder, factor.scales, axis, groups, min(rest, 1));
    lastScale->type.shape[axis] = 1;
    Value *tail = times(slice(builder, codesOf(factor.x), axis, groups * ScaleGroup, rest),
                        factor.x->type.dtype, lastScale);
    Type type = head->type;
    type.shape[axis] = type.valid[axis] = depth;
    return groups == 0 ? tail : builder.value(OpKind::Concat, {head, tail}, type, {attr::axis(axis)});
  }

  const Builder &builder;
  CodesOf codesOf;
  Sym depth;
};

} // namespace

const Op *transposeGiving(const Value *x) {
  const Op *op = x->definer;
  const bool isWhole =
      op && op->kind == OpKind::Permute && product(op->operands[0]->type.valid) == product(x->type.valid);
  return isWhole ? op : nullptr;
}

Value *multiplyDecoded(const Builder &builder, const Op &product, CodesOf codesOf) {
  const Type &type = product.result->type;
  const int last = type.rank() - 1;
  const Widener widener(
      builder, codesOf,
      min(product.operands[0]->type.valid[last], product.operands[1]->type.valid[last - 1]));
  const auto widened = [&](int side) {
    Value *scales = product.kind == OpKind::ScaledMatmul ? codesOf(product.operands[2 + side]) : nullptr;
    return widener.widen({product.operands[side], scales, last - side});
  };
  Value *result = builder.value(OpKind::Matmul, {widened(0), widened(1)}, type);
  result->definer->cubeHint = product.cubeHint;
  return result;
}

} // namespace ptoc::codes
