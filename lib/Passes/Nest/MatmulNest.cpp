#include "Passes/Nest/MatmulNest.h"

#include "IR/OpViews.h"
#include "IR/Scales.h"
#include "IR/TypeRules.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// An operand of a product, as it lies in memory.
struct Matrix {
  StridedView view;
  DType dtype;
};

/// Matrix units need rows or columns that are contiguous and distinct.
bool suitsMatrixUnit(const StridedView &view, const Type &type) {
  const int cols = type.rank() - 1, rows = cols - 1;
  const auto isShort = [&](int axis) { return type.valid[axis] == 1; };
  const auto repeats = [&](int axis) { return view.strides[axis] == 0 && !isShort(axis); };
  const auto isDense = [&](int axis) { return view.strides[axis] == 1 || isShort(axis); };
  return !repeats(rows) && !repeats(cols) && (isDense(rows) || isDense(cols));
}

/// Where an `f32` value is in a narrower type, if it only rearranges a cast of something in memory.
std::optional<Matrix> locateNarrow(Value *value, const Op &user, ValueHomes &homes) {
  const Op &op = *value->definer;
  if (!homes.isLazy(value, user) || value->type.dtype != DType::F32 || op.operands.size() != 1)
    return std::nullopt;
  Value *source = op.operands[0];
  if (op.kind == OpKind::Cast && homes.isView(source) && source->type.shape == value->type.shape &&
      widensInProduct(source->type.dtype))
    return Matrix{homes.locate(source, user), source->type.dtype};
  const std::optional<Matrix> inner =
      op.has(trait::Layout) ? locateNarrow(source, user, homes) : std::nullopt;
  if (!inner || op.kind == OpKind::Bitcast)
    return std::nullopt;
  const std::optional<StridedView> view = inner->view.through(op);
  return view ? std::optional(Matrix{*view, inner->dtype}) : std::nullopt;
}

Matrix locateMatrix(Value *value, const Op &user, ValueHomes &homes, std::optional<Matrix> narrow) {
  const Type &type = value->type;
  std::optional<Matrix> matrix = std::move(narrow);
  if (!matrix || !suitsMatrixUnit(matrix->view, type))
    matrix = {homes.locate(value, user), type.dtype};
  if (!suitsMatrixUnit(matrix->view, type))
    matrix->view = homes.store(value);
  for (auto [stride, size] : llvm::zip(matrix->view.strides, llvm::drop_end(type.shape, 2)))
    if (size == 1)
      stride = 0;
  return *matrix;
}

/// Whether its rows or its columns are contiguous, and do not overlap.
bool hasSeparateLines(const StridedView &view, const Type &type) {
  const int cols = type.rank() - 1, rows = cols - 1;
  const auto runsAlong = [&](int axis, int across) {
    return (view.strides[axis] == 1 || type.valid[axis] == 1) &&
           (type.valid[across] == 1 || provablyLessOrEqual(type.valid[axis], view.strides[across]));
  };
  return runsAlong(cols, rows) || runsAlong(rows, cols);
}

/// An operand of narrow floats is a `bitcast` of bytes. Those of 4 bits must keep their lines along the
/// depth.
Matrix locateCodes(Value *operand, const Op &user, ValueHomes &homes) {
  const Op &op = *operand->definer;
  if (op.kind == OpKind::Bitcast && isCoded(operand->type.dtype))
    return {locateMatrix(op.operands[0], user, homes, std::nullopt).view, operand->type.dtype};
  if (op.kind != OpKind::Permute)
    return locateMatrix(operand, user, homes, std::nullopt);
  return {*locateMatrix(op.operands[0], user, homes, std::nullopt).view.through(op), operand->type.dtype};
}

Matrix locateScales(Value *scales, const Op &user, ValueHomes &homes) {
  Matrix matrix = locateMatrix(scales, user, homes, std::nullopt);
  if (hasSeparateLines(matrix.view, scales->type))
    return matrix;
  homes.store(scales);
  return locateMatrix(scales, user, homes, std::nullopt);
}

} // namespace

void buildMatmulNest(const Builder &builder, const Op &op, const StridedView &home, ValueHomes &homes,
                     bool widens) {
  const Type &type = op.result->type;
  const Sym depth = min(op.operands[0]->type.valid.back(), op.operands[1]->type.valid[type.rank() - 2]);
  NestBuilder nest(builder, homes, op, type.valid, /*keptAxes=*/2);
  const auto loadOperand = [&](const Matrix &matrix, int depthFromEnd, int64_t depthOfEach = 1) {
    Value *loaded = nest.load(matrix.view, matrix.dtype, nest.points());
    loaded->type.shape.end()[-depthFromEnd] = loaded->type.valid.end()[-depthFromEnd] =
        floorDiv(depth, depthOfEach);
    return loaded;
  };
  // Two narrow operands would make it a narrow product, which may round otherwise. Weights are on the right.
  const auto narrowRight = widens ? locateNarrow(op.operands[1], op, homes) : std::nullopt;
  const auto narrowLeft = widens && !narrowRight ? locateNarrow(op.operands[0], op, homes) : std::nullopt;
  const bool takesCodes = isCoded(op.operands[0]->type.dtype) || !scalesOf(op).empty();
  const auto locate = [&](Value *operand, const std::optional<Matrix> &narrow) {
    return takesCodes ? locateCodes(operand, op, homes) : locateMatrix(operand, op, homes, narrow);
  };
  Value *a = loadOperand(locate(op.operands[0], narrowLeft), 1),
        *b = loadOperand(locate(op.operands[1], narrowRight), 2);
  const Type productType = Type::whole(type.dtype, NestOp(nest.nest()).extent());
  llvm::SmallVector<Value *> operands{a, b};
  for (auto [side, scales] : llvm::enumerate(scalesOf(op)))
    operands.push_back(
        loadOperand(locateScales(scales, op, homes), isOnLeft(side) ? 1 : 2, depthPerScales(a->type.dtype)));
  Value *product = nest.body().value(OpKind::Matmul, operands, productType);
  product->definer->cubeHint = op.cubeHint;
  nest.store(product, home, nest.points());
  nest.nest().hint = {};
}

} // namespace ptoc
