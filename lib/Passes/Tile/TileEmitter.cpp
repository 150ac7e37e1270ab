#include "Passes/Tile/Tiling.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Like `broadcastType`, for tiles, whose valid extents agree.
void widen(Type &type, const Type &other) {
  for (int axis : {0, 1})
    if (other.shape[axis] != 1) {
      type.shape[axis] = other.shape[axis];
      type.valid[axis] = other.valid[axis];
    }
}

} // namespace

Builder TileEmitter::at(const Op &op) const {
  Builder located = builder.like(op);
  located.hint = {};
  return located;
}

Type TileEmitter::typeSpanning(DType dtype, llvm::ArrayRef<Sym> extent) const {
  Type type{dtype};
  for (auto [span, size] : llvm::zip(llvm::ArrayRef(spans).take_back(2), extent.take_back(2))) {
    type.shape.push_back(size == 1 ? 1 : span.capacity);
    type.valid.push_back(size == 1 ? 1 : span.valid);
  }
  return type;
}

Builder::Attrs TileEmitter::attrsOfAccess(const Op &access, llvm::ArrayRef<Sym> extent) const {
  Op tile{.attrs = access.attrs};
  Sym offset = StridedOp(access).offset();
  for (auto [span, stride, size] : llvm::zip(spans, StridedOp(access).strides(), extent))
    if (size != 1)
      offset = offset + span.start * stride;
  tile.set(attr::offset(offset));
  tile.set(attr::strides(StridedOp(access).strides().take_back(2)));
  if (access.has(trait::HasExtent))
    tile.set(attr::extent(typeSpanning({}, extent).valid));
  return std::move(tile.attrs);
}

Value *TileEmitter::tileOf(const Value *value) {
  if (Value *known = tiles.lookup(value))
    return known;
  Value *tile = compute(*value->definer);
  return tiles[value] = tile;
}

Value *TileEmitter::sweptOperand(const Op &op) {
  const int axis = tileAxis(AxisOp(op).axis());
  Value *x = tileOf(op.operands[0]);
  Syms alongAxis(2, 1);
  alongAxis[axis] = 0;
  Type spanning = typeSpanning(DType::Bool, alongAxis);
  if (x->type.shape[axis] != spanning.shape[axis]) {
    // A stretched operand counts once for each position.
    Value *everywhere = at(op).full(1, spanning);
    widen(spanning, x->type);
    x = at(op).value(OpKind::Where, {everywhere, x, x}, spanning.withDType(x->type.dtype));
  }
  return x;
}

Value *TileEmitter::reduceTile(const Op &op) {
  return at(op).reduce(op.kind == OpKind::Cumsum ? Reduction::Sum : ReductionOp(op).reduction(),
                       sweptOperand(op), tileAxis(AxisOp(op).axis()));
}

Value *TileEmitter::scanTile(const Op &scan) {
  Value *x = sweptOperand(scan);
  Value *sums = at(scan).value(OpKind::Cumsum, {x}, x->type, {attr::axis(tileAxis(AxisOp(scan).axis()))});
  const auto carried = carries.find(&scan);
  if (carried == carries.end())
    return sums;
  const auto [total, carry] = carried->second;
  Type type = x->type;
  widen(type, carry->type);
  sums = at(scan).value(OpKind::Add, {sums, carry}, type);
  total.add(builder, reduceTile(scan));
  return sums;
}

Value *TileEmitter::compute(const Op &op) {
  const Type &whole = op.result->type;
  Type type = Type::whole(whole.dtype, {1, 1});
  if (op.kind == OpKind::Reduce)
    return reduceTile(op);
  if (op.kind == OpKind::Cumsum)
    return scanTile(op);
  if (op.kind == OpKind::Iota) {
    const int axis = tileAxis(AxisOp(op).axis());
    const Sym start = IotaOp(op).start() + spans[AxisOp(op).axis()].start;
    if (axis < 0)
      return at(op).full(start, type);
    return at(op).value(OpKind::Iota, {}, typeSpanning(whole.dtype, whole.shape),
                        {attr::axis(axis), attr::start(start)});
  }
  llvm::SmallVector<Value *, 3> operands;
  for (Value *operand : op.operands) {
    operands.push_back(operand->type.isBuffer() ? operand : tileOf(operand));
    if (!operand->type.isBuffer())
      widen(type, operands.back()->type);
  }
  if (!op.has(trait::Strided))
    return at(op).value(op.kind, operands, type, op.attrs);
  widen(type, typeSpanning(whole.dtype, whole.shape));
  return at(op).value(op.kind, operands, type, attrsOfAccess(op, whole.shape));
}

void TileEmitter::store(llvm::ArrayRef<Op *> stores) {
  for (const Op *op : stores)
    for (const Value *operand : llvm::drop_end(op->operands))
      tileOf(operand);
  for (const Op *op : stores) {
    llvm::SmallVector<Value *, 3> operands = op->operands;
    for (Value *&operand : llvm::drop_end(operands))
      operand = tileOf(operand);
    at(*op).op(op->kind, operands, attrsOfAccess(*op, ExtentOp(op).extent()));
  }
}

} // namespace ptoc
