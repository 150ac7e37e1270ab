#include "Passes/Tensor/Codes/NativeProducts.h"

#include "Passes/Tensor/Codes/Pairs.h"
#include "Passes/Tensor/Expand.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc::codes {
namespace {

using enum OpKind;

Sym depthOf(const Op &product) {
  return min(product.operands[0]->type.valid.back(), product.operands[1]->type.valid.end()[-2]);
}

llvm::SmallVector<int> lastTwoSwapped(int rank) {
  llvm::SmallVector<int> order = llvm::to_vector(llvm::seq(rank));
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

Value *flipped(const Builder &builder, Value *x) {
  return builder.permute(x, lastTwoSwapped(x->type.rank()));
}

/// The value of which `x` is the transpose, or null.
Value *unflipped(const Value *x) {
  const Op *transpose = transposeGiving(x);
  return transpose && llvm::equal(PermuteOp(transpose).order(), lastTwoSwapped(x->type.rank()),
                                  [](Sym given, int axis) { return given == axis; })
             ? transpose->operands[0]
             : nullptr;
}

/// Each two neighbours along the last axis as one `i16`.
Value *joined(const Builder &builder, Value *bytes) {
  const int last = bytes->type.rank() - 1;
  const Sym count = floorDiv(bytes->type.valid[last], 2);
  Value *even = slice(builder, bytes, last, 0, 2 * count);
  Type type = even->type.withDType(DType::I16);
  type.shape[last] = type.valid[last] = count;
  return builder.value(Bitcast, {even}, type);
}

/// The pairs of `scales`, whose depth is the last axis or the one before. The caller's scales are usually
/// pairs already, so this undoes the steps that parted them, and they are read where they lie.
Value *pairedScales(const Builder &builder, Value *scales, bool isDepthLast) {
  if (Value *source = unflipped(scales))
    return flipped(builder, pairedScales(builder, source, !isDepthLast));
  if (isDepthLast)
    return joined(builder, scales);
  const Op &op = *scales->definer;
  const int rank = scales->type.rank();
  const Sym count = floorDiv(scales->type.valid[rank - 2], 2);
  Type type = scales->type.withDType(DType::I16), parted = Type::whole(DType::U8, scales->type.valid);
  type.shape = type.valid;
  type.shape[rank - 2] = type.valid[rank - 2] = count;
  parted.shape[rank - 2] = 2;
  parted.shape.insert(parted.shape.end() - 2, count);
  parted.valid = parted.shape;
  const auto corner = [&](Value *x, llvm::ArrayRef<Sym> size) {
    return builder.corner(x, Type::whole(DType::U8, size));
  };
  const Type *source = op.kind == Reshape ? &op.operands[0]->type : nullptr;
  const bool undoes =
      source && source->rank() >= 3 && source->shape.back() == scales->type.shape.back() &&
      llvm::ArrayRef(source->valid).take_back(3) == llvm::ArrayRef(parted.shape).take_back(3) &&
      source->shape.end()[-2] == 2 && 2 * source->shape.end()[-3] == scales->type.shape[rank - 2] &&
      product(source->valid) == product(parted.shape);
  Syms even = type.shape;
  even[rank - 2] = 2 * count;
  Value *apart =
      undoes ? corner(op.operands[0], source->valid) : builder.value(Reshape, {corner(scales, even)}, parted);
  return builder.value(Reshape, {joined(builder, flipped(builder, apart))}, type);
}

} // namespace

Sym isNative(const Op &product) {
  const DType dtype = product.operands[0]->type.dtype;
  const bool isByte = dtype == DType::F8E4M3 || dtype == DType::F8E5M2;
  if (product.kind == Matmul || (!isByte && dtype != DType::F4E2M1))
    return isByte;
  return provablyDivisible(depthOf(product), 2 * ScaleGroup)
             ? 1
             : equalTo(floorMod(depthOf(product), 2 * ScaleGroup), 0);
}

Value *multiplyNatively(const Builder &builder, const Op &product, CodesOf codesOf, CodesOf pairsOf) {
  const auto packedRows = [&](const Value *x) {
    return pairsOf(x) ? pairsOf(x) : pack(builder, codesOf(x), depthOf(product));
  };
  const auto operand = [&](const Value *x, bool isLeft) {
    if (!isPacked(x->type.dtype))
      return builder.value(Bitcast, {codesOf(x)}, x->type);
    if (isLeft)
      return packedRows(x);
    const Value *source = unflipped(x);
    return flipped(builder, source ? packedRows(source)
                                   : pack(builder, flipped(builder, codesOf(x)), depthOf(product)));
  };
  llvm::SmallVector<Value *> operands{operand(product.operands[0], true),
                                      operand(product.operands[1], false)};
  for (size_t side = 2; side < product.operands.size(); ++side)
    operands.push_back(pairedScales(builder, codesOf(product.operands[side]), side == 2));
  Value *result = builder.value(Matmul, operands, product.result->type);
  result->definer->cubeHint = product.cubeHint;
  return result;
}

} // namespace ptoc::codes
