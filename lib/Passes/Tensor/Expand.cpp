// expand: writes sorts, scans, arg-reductions, zero fills and matmuls of wide integers with simpler
// operations. For a target that has no scan of its own:
//
//                                      %sums = alloc
//                                      write %0, %sums
//                                      for $round start=0 stop=3 {         # d is 1, 2, 4
//   %1 = cumsum %0 : f32[8]    =>        %2 = read %sums
//                                        %3 = add %2[:8 - d], %2[d:]
//                                        write %3, %sums offset=[d]
//                                      }
//                                      %1 = read %sums
//
// ExpandOrdering.cpp has the sorts and the arg-reductions, and Codes/ the types of eight bits and fewer.
#include "Passes/Tensor/Expand.h"

#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Passes/Tensor/Codes/LowerCodes.h"
#include "Passes/Tensor/ExpandSort.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {
namespace {

/// One core gets through such a scan sooner than all cores get through the waves of `expandCumsum`.
bool isShortScan(const Op &op) {
  constexpr int64_t LongestInTiles = 2048;
  return op.result->type.valid[AxisOp(op).axis()].range().high <= LongestInTiles;
}

/// Each round adds the elements twice as far back as the last did.
Value *expandCumsum(const Builder &builder, const Op &op) {
  const Type &type = op.result->type;
  const int axis = AxisOp(op).axis();
  const Sym length = type.valid[axis];
  Value *sums = bufferHolding(builder, op.operands[0], type);
  Op *rounds = builder.loop("round", 0, apply(ScalarOp::BitWidth, length - 1));
  const Builder round = builder.into(rounds->body());
  const Sym distance = apply(ScalarOp::ShiftLeft, 1, *rounds->variable), rest = max(length - distance, 0);
  Value *before = readAs(round, sums, type);
  Value *after = round.elementwise(
      OpKind::Add, {slice(round, before, axis, 0, rest), slice(round, before, axis, distance, rest)});
  Syms offset(type.rank(), 0);
  offset[axis] = distance;
  round.write(after, sums, offset, after->type.valid);
  return readAs(builder, sums, type);
}

bool hasMatrixUnit(const Op &product) {
  return isFloat(product.result->type.dtype) || product.operands[0]->type.dtype == DType::I8;
}

Value *expandMatmul(const Builder &builder, const Op &op) {
  const Type &type = op.result->type;
  const int last = type.rank() - 1;
  const Sym depth = min(op.operands[0]->type.valid[last], op.operands[1]->type.valid[last - 1]);
  Value *a = builder.cast(slice(builder, op.operands[0], last, 0, depth), type.dtype);
  Value *b = builder.cast(slice(builder, op.operands[1], last - 1, 0, depth), type.dtype);
  Value *products =
      builder.elementwise(OpKind::Mul, {builder.unsqueeze(a, last + 1), builder.unsqueeze(b, last - 1)});
  return builder.value(OpKind::Reshape, {builder.reduce(Reduction::Sum, products, last)}, type);
}

Value *expandZeroedBuffer(const Builder &builder, const Op &op) {
  const Type &type = op.result->type;
  Value *buffer = bufferHolding(builder, builder.splat(0, type.dtype, type.rank()), type);
  if (const Attr *name = op.find(attr::name))
    buffer->definer->set(*name);
  return buffer;
}

/// A device writes single elements with a DMA each. It is quicker to rewrite a short row once for each index.
bool isScatterOverShortRows(const Op &op) {
  constexpr int64_t LongestRow = 1024, MostIndices = 16;
  const ScatterOp scatter(op);
  const Type &type = scatter.buffer()->type;
  return scatter.axis() == type.rank() - 1 && scatter.shape() == llvm::ArrayRef(type.shape) &&
         type.dtype != DType::I64 && scatter.skip().value_or(-1) == -1 && type.shape.back().isConstant() &&
         type.shape.back().constant() <= LongestRow && scatter.extent().back().constant() > 0 &&
         scatter.extent().back().constant() <= MostIndices;
}

void expandScatterOverRows(const Builder &builder, const Op &op) {
  const ScatterOp scatter(op);
  const int axis = scatter.axis();
  Syms extent(scatter.extent());
  const int64_t count = *std::exchange(extent.back(), scatter.shape().back()).constant();
  const auto column = [&](Value *x, int64_t position) {
    x = x->type.shape[axis] == 1 ? x : slice(builder, x, axis, position, 1);
    for (int other = 0; other < axis; ++other)
      x = x->type.shape[other] == 1 ? x : slice(builder, x, other, 0, extent[other]);
    return x;
  };
  Value *rows = readAs(builder, scatter.buffer(), Type::whole({}, extent));
  Value *positions = builder.iota(DType::I32, axis + 1, axis, extent.back(), extent.back());
  for (int64_t i = 0; i < count; ++i) {
    Value *index = builder.cast(column(op.operands[1], i), DType::I32), *x = column(scatter.source(), i);
    rows = builder.elementwise(OpKind::Where,
                               {builder.elementwise(OpKind::Eq, {positions, index}),
                                scatter.add() ? builder.elementwise(OpKind::Add, {rows, x}) : x, rows});
  }
  builder.write(rows, scatter.buffer(), Syms(extent.size(), 0), extent);
}

/// Null if `op` is primitive.
Value *expand(const Builder &builder, const Op &op, const TargetModel &target) {
  switch (op.kind) {
  case OpKind::ArgReduce: return expandArgReduce(builder, op);
  case OpKind::Argsort: return expandArgsort(builder, op, target.scansAndSorts());
  case OpKind::Cumsum: return target.scansAndSorts() || isShortScan(op) ? nullptr : expandCumsum(builder, op);
  case OpKind::Matmul: return hasMatrixUnit(op) ? nullptr : expandMatmul(builder, op);
  case OpKind::Alloc: return AllocOp(op).zero() ? expandZeroedBuffer(builder, op) : nullptr;
  default: return nullptr;
  }
}

/// Puts an `argsort` on the sort unit, and gives the gather of its keys what the sort has found already.
class SortUnit {
public:
  /// Null for any other operation.
  Value *expand(const Builder &builder, const Op &op) {
    if (op.kind == OpKind::Argsort) {
      const Sorted sorted = argsortOnSortUnit(builder, op, lengths.lookup(op.operands[0]));
      if (sorted.positions)
        lengths[sorted.positions] = op.operands[0]->type.valid[AxisOp(op).axis()];
      if (sorted.keys)
        sorts[sorted.positions] = {&op, sorted.keys};
      return sorted.positions;
    }
    if (op.kind != OpKind::Gather || IndexedOp(op).skip() || !sorts.contains(op.operands[1]))
      return nullptr;
    const auto [argsort, keys] = sorts[op.operands[1]];
    const Type &result = op.result->type;
    const bool gathersKeys = isOrWidens(argsort->operands[0], op.operands[0]) &&
                             AxisOp(op).axis() == AxisOp(argsort).axis() &&
                             keys->type.withDType(result.dtype) == result;
    return gathersKeys ? builder.cast(keys, result.dtype) : nullptr;
  }

private:
  static bool isOrWidens(const Value *wide, const Value *x) {
    return wide == x || (wide->definer->kind == OpKind::Cast && wide->definer->operands[0] == x &&
                         isFloat(x->type.dtype) && wide->type.dtype == DType::F32);
  }

  /// By their positions: the length of the lines that were sorted.
  llvm::DenseMap<const Value *, std::optional<Sym>> lengths;
  /// By their positions: the `argsort`, and its keys in order.
  llvm::DenseMap<const Value *, std::pair<const Op *, Value *>> sorts;
};

void expandRegion(Function &kernel, Region &region, const TargetModel &target,
                  llvm::DenseMap<Value *, Value *> &expansions, SortUnit &sortUnit) {
  rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
    for (Value *&operand : op.operands)
      if (Value *expansion = expansions.lookup(operand))
        operand = expansion;
    for (Region &nested : op.regions)
      expandRegion(kernel, nested, target, expansions, sortUnit);
    if (op.kind == OpKind::Scatter && target.isDevice() && isScatterOverShortRows(op)) {
      expandScatterOverRows(builder, op);
      return true;
    }
    Value *expansion = target.hasSortUnit() ? sortUnit.expand(builder, op) : nullptr;
    if (!expansion)
      expansion = expand(builder, op, target);
    if (expansion)
      expansions[op.result] = expansion;
    return expansion != nullptr;
  });
}

} // namespace

Value *slice(const Builder &builder, Value *x, int axis, Sym start, Sym length) {
  Type type = x->type;
  type.shape[axis] = type.valid[axis] = length;
  Syms offset(type.rank(), 0);
  offset[axis] = start;
  return builder.value(OpKind::View, {x}, std::move(type), {attr::offsets(offset)});
}

Value *bufferHolding(const Builder &builder, Value *x, const Type &like) {
  Value *buffer = builder.alloc(x->type.dtype, like.shape);
  builder.write(x, buffer, Syms(like.rank(), 0), like.valid);
  return buffer;
}

Value *readAs(const Builder &builder, Value *buffer, const Type &like) {
  return builder.value(OpKind::View, {builder.read(buffer)}, {buffer->type.dtype, like.shape, like.valid},
                       {attr::offsets(Syms(like.rank(), 0))});
}

Sym identityOf(Reduction kind, DType dtype) {
  if (kind == Reduction::Sum || kind == Reduction::Prod)
    return isFloat(dtype) ? Sym::ofFloat(kind == Reduction::Prod) : Sym(kind == Reduction::Prod);
  if (isFloat(dtype))
    return Sym::ofFloat(kind == Reduction::Max ? -INFINITY : INFINITY);
  return kind == Reduction::Max ? lowestInteger(dtype) : highestInteger(dtype);
}

void expandComposites(Function &kernel, const TargetModel &target) {
  lowerCodedTypes(kernel, target);
  llvm::DenseMap<Value *, Value *> expansions;
  SortUnit sortUnit;
  expandRegion(kernel, kernel.body, target, expansions, sortUnit);
}

} // namespace ptoc
