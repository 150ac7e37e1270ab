#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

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

Value *operandOf(Invocation &call, llvm::StringRef name, llvm::StringRef transposeFlag) {
  Value *x = call.tensor(name);
  const int rank = x->type.rank();
  return call.flag(transposeFlag) && rank > 1 ? transposed(call.emitter, x, rank - 2, rank - 1) : x;
}

Object matmulCall(Invocation &call) {
  Value *a = operandOf(call, "a", "a_trans"), *b = operandOf(call, "b", "b_trans");
  return matmul(call.emitter, a, b,
                call.has("out_dtype") ? std::optional(call.dtype("out_dtype")) : std::nullopt);
}

} // namespace

Value *matmul(Emitter &emitter, Value *a, Value *b, std::optional<DType> resultType) {
  requireSameDType(emitter, a, b);
  const DType dtype = a->type.dtype;
  if (dtype == DType::Bool || resultType == DType::Bool)
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation,
                 "' needs integer or float elements, but got bool", Fix{"use cast(x, i8) or cast(x, f16)"});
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

  Value *result = emitter.value(OpKind::Matmul, {a, b}, productType(a, b));
  result->definer->hint = emitter.cubeHint;
  result = emitter.build().cast(result, resultType.value_or(dtype == DType::I8 ? DType::I32 : dtype));
  llvm::SmallVector<int, 2> added;
  if (left.size() == 1)
    added.push_back(row);
  if (right.size() == 1)
    added.push_back(column);
  return withoutAxes(emitter, result, added);
}

void addMatmul(Library &library) { library.add("matmul(a, b, out_dtype=, a_trans=, b_trans=)", matmulCall); }

} // namespace ptoc::frontend
