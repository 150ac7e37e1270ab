#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"
#include "IR/TypeRules.h"

namespace ptoc::frontend {
namespace {

/// Of operands that have one rank, whose leading axes broadcast.
Type productType(const Value *a, const Value *b) {
  const int row = a->type.rank() - 2, column = row + 1;
  // As if the depth were not there: [..., m, 1] with [..., 1, n].
  Value left{a->type}, right{b->type};
  left.type.shape[column] = left.type.valid[column] = right.type.shape[row] = right.type.valid[row] = 1;
  return broadcastType({&left, &right}).withDType(workingType(a->type.dtype));
}

Value *multiplied(Emitter &emitter, Value *a, Value *b) {
  Value *result = emitter.value(OpKind::Matmul, {a, b}, productType(a, b));
  result->definer->hint = {};
  result->definer->cubeHint = emitter.cubeHint;
  return result;
}

bool mixesSigns(const Value *a, const Value *b) {
  const auto is = [&](DType left, DType right) { return a->type.dtype == left && b->type.dtype == right; };
  return is(DType::U8, DType::I8) || is(DType::I8, DType::U8);
}

/// Matrix units multiply signed bytes. So `u @ s` is `(u - 128) @ s`, less a row of -128 times `s`.
Value *productOfMixedSigns(Emitter &emitter, Value *a, Value *b) {
  const bool isLeft = a->type.dtype == DType::U8;
  Value *bytes = isLeft ? a : b, *other = isLeft ? b : a;
  const auto times = [&](Value *x) {
    return isLeft ? multiplied(emitter, x, other) : multiplied(emitter, other, x);
  };
  const Type type = bytes->type.withDType(DType::I8);
  Value *lowered =
      emitter.value(OpKind::Bitcast, {elementwise(emitter, OpKind::Xor, {bytes, Sym(128)})}, type);

  const int depth = type.rank() - (isLeft ? 1 : 2);
  Type line = Type::whole(DType::I8, Syms(type.rank(), 1));
  line.shape[depth] = type.shape[depth];
  line.valid[depth] = type.valid[depth];
  Value *offsets = times(filled(emitter, Sym(-128), line));
  return elementwise(emitter, OpKind::Sub, {times(lowered), offsets});
}

Value *operandOf(Invocation &call, llvm::StringRef name, llvm::StringRef transposeFlag) {
  Value *x = call.tensor(name);
  const int rank = x->type.rank();
  return call.flag(transposeFlag) && rank > 1 ? transposed(call.emitter, x, rank - 2, rank - 1) : x;
}

/// The part of `x` that has valid scales, each of which serves a group along `axis`.
Value *coveredBy(Emitter &emitter, Value *x, const Value *scales, int axis) {
  Syms valid = x->type.valid;
  const Syms covered = stretchedValid(scales->type, x->type.shape);
  for (int i = 0; i < x->type.rank(); ++i)
    valid[i] = min(valid[i], i == axis ? scales->type.valid[i] * ScaleGroup : covered[i]);
  return corner(emitter, x, x->type.shape, valid);
}

/// The prelude's `scaled_mm` has checked the operands, and has given their scales the same axes.
Object scaledMatmulCall(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *operands[] = {call.tensor("a"), call.tensor("b"), call.tensor("scale_a"), call.tensor("scale_b")};
  if (!multipliesWith(operands[0]->type.dtype, operands[1]->type.dtype))
    requireSameDType(emitter, operands[0], operands[1]);
  const Sym depth = operands[0]->type.shape.back(), otherDepth = operands[1]->type.shape.end()[-2];
  emitter.require(equalTo(depth, otherDepth), ErrorCode::MatmulShape,
                  "scaled_mm needs equal inner sizes, but got ", depth, " and ", otherDepth, " in ",
                  operands[0]->type.shape, " @ ", operands[1]->type.shape);
  broadcastTogether(emitter, operands, 2);
  for (int side : {0, 1})
    operands[side] =
        coveredBy(emitter, operands[side], operands[2 + side], operands[side]->type.rank() - 1 - side);
  Value *result = emitter.value(OpKind::ScaledMatmul, operands, productType(operands[0], operands[1]));
  result->definer->hint = {};
  result->definer->cubeHint = emitter.cubeHint;
  return result;
}

Object matmulCall(Invocation &call) {
  Value *a = operandOf(call, "a", "a_trans"), *b = operandOf(call, "b", "b_trans");
  return matmul(call.emitter, a, b,
                call.has("out_dtype") ? std::optional(call.dtype("out_dtype")) : std::nullopt);
}

} // namespace

Value *matmul(Emitter &emitter, Value *a, Value *b, std::optional<DType> resultType) {
  if (!mixesSigns(a, b) && !multipliesWith(a->type.dtype, b->type.dtype))
    requireSameDType(emitter, a, b);
  const DType dtype = mixesSigns(a, b) ? DType::I8 : a->type.dtype;
  if (dtype == DType::Bool || resultType == DType::Bool)
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation,
                 "' needs integer or float elements, but got bool",
                 Fix{dtype == DType::Bool ? "use cast(x, i8)" : "compare the product with 0"});
  const Syms left = a->type.shape, right = b->type.shape;
  const Sym depth = left.back(), otherDepth = right[std::max<int>(std::ssize(right) - 2, 0)];
  emitter.require(
      equalTo(depth, otherDepth), ErrorCode::MatmulShape, "matmul needs equal inner sizes, but got ", depth,
      " and ", otherDepth, " in ", left, " @ ", right,
      Fix{depth == right.back() ? "if the right operand is stored as [N, K], use matmul(a, b, b_trans=true)"
                                : ""});

  // As in NumPy, a vector is a row on the left and a column on the right.
  Value *operands[] = {left.size() == 1 ? withAxis(emitter, a, 0) : a,
                       right.size() == 1 ? withAxis(emitter, b, 1) : b};
  broadcastTogether(emitter, operands, 2);
  const int row = operands[0]->type.rank() - 2, column = row + 1;
  const Sym agreed = otherDepth.isConstant() ? otherDepth : depth;
  a = resized(emitter, operands[0], column, agreed);
  b = resized(emitter, operands[1], row, agreed);

  Value *result = mixesSigns(a, b) ? productOfMixedSigns(emitter, a, b) : multiplied(emitter, a, b);
  result = emitter.build().cast(
      result, resultType.value_or(dtype == DType::I8 || isCoded(dtype) ? workingType(dtype) : dtype));
  llvm::SmallVector<int, 2> added;
  if (left.size() == 1)
    added.push_back(row);
  if (right.size() == 1)
    added.push_back(column);
  return withoutAxes(emitter, result, added);
}

void addMatmul(Library &library) {
  library.add("matmul(a, b, out_dtype=, a_trans=, b_trans=)", matmulCall);
  library.add("__scaled_matmul(a, b, scale_a, scale_b)", scaledMatmulCall);
}

} // namespace ptoc::frontend
