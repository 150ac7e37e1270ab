#include "Passes/Nest/NestBuilder.h"

#include "IR/OpViews.h"
#include "Passes/Nest/Nest.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {

/// A nest over shorter rows than this is slower than a copy of them.
constexpr int64_t ShortestCutRow = 16;

NestBuilder::NestBuilder(const Builder &builder, ValueHomes &homes, const Op &root,
                         llvm::ArrayRef<Sym> rootExtent, int keptAxes, bool mayCut)
    : homes(homes), root(root), made(builder.op(OpKind::Nest, {})), inside(builder.into(made->body())),
      mayCut(mayCut) {
  for (auto [axis, size] : llvm::enumerate(rootExtent)) {
    const bool kept = size != 1 || axis + keptAxes >= rootExtent.size();
    nestAxes.push_back(kept ? static_cast<int>(extent.size()) : -1);
    if (kept)
      extent.push_back(size);
  }
  if (extent.empty())
    extent.push_back(1);
  made->set(attr::extent(extent));
  inside.hint = {};
}

NestBuilder::Index NestBuilder::points(llvm::ArrayRef<Sym> origin) const {
  Index index;
  for (auto [axis, nestAxis] : llvm::enumerate(nestAxes)) {
    index.push_back({origin.empty() ? 0 : origin[axis]});
    if (nestAxis >= 0)
      index.back().terms.push_back({nestAxis});
  }
  return index;
}

int NestBuilder::sweep(int axis) {
  if (nestAxes[axis] >= 0)
    made->set(attr::axis(nestAxes[axis]));
  return nestAxes[axis];
}

std::pair<Builder::Attrs, Syms> NestBuilder::address(const StridedView &view, const Index &index) const {
  Sym offset = view.offset;
  Syms strides(extent.size(), 0), span(extent.size(), 1);
  for (auto [coordinate, stride] : llvm::zip(index, view.strides)) {
    offset = offset + coordinate.offset * stride;
    for (const auto &[axis, step] : coordinate.terms) {
      strides[axis] = stride * step;
      span[axis] = stride == 0 ? 1 : extent[axis];
    }
  }
  return {{attr::offset(offset), attr::strides(strides)}, span};
}

Value *NestBuilder::load(const StridedView &view, DType dtype, const Index &index) {
  auto [attrs, span] = address(view, index);
  return inside.value(OpKind::Load, {view.buffer}, Type::whole(dtype, span), std::move(attrs));
}

Value *NestBuilder::scan(Value *x, int axis) const {
  Type type = x->type;
  type.shape[axis] = type.valid[axis] = extent[axis];
  return inside.value(OpKind::Cumsum, {x}, std::move(type), {attr::axis(axis)});
}

Op *NestBuilder::store(Value *x, const StridedView &view, const Index &index) {
  auto [attrs, span] = address(view, index);
  attrs.push_back(attr::extent(span));
  return inside.op(OpKind::Store, {x, view.buffer}, std::move(attrs));
}

Op *NestBuilder::scatter(Value *x, Value *indices, StridedView view, int axis, Sym size) {
  const Sym step = std::exchange(view.strides[axis], 0);
  Builder::Attrs attrs = address(view, points()).first;
  attrs.insert(attrs.end(), {attr::extent(extent), attr::step(step), attr::size(size)});
  return inside.op(OpKind::StoreIndexed, {x, indices, view.buffer}, std::move(attrs));
}

Value *NestBuilder::loadFromHome(Value *value, const Index &index) {
  return load(homes.locate(value, root), value->type.dtype, index);
}

Value *NestBuilder::compute(Value *value, Index index) {
  for (auto [coordinate, size] : llvm::zip(index, value->type.shape))
    if (size == 1)
      coordinate = {};
  for (const auto &[earlierIndex, earlier] : computed[value])
    if (earlierIndex == index)
      return earlier;
  Value *result =
      homes.isLazy(value, root) ? computeLazily(*value->definer, index) : loadFromHome(value, index);
  computed[value].emplace_back(std::move(index), result);
  return result;
}

Value *NestBuilder::computeLazily(const Op &op, const Index &index) {
  Builder at = inside.like(op);
  at.hint = {};
  Type type = Type::whole(op.result->type.dtype, Syms(extent.size(), 1));
  switch (op.kind) {
  case OpKind::Read: return loadFromHome(op.result, index);
  case OpKind::Concat: return computeConcat(op, index);
  case OpKind::Gather: return computeGather(op, index);
  case OpKind::Full: return at.full(FullOp(op).value(), type);
  case OpKind::Iota: return computeIota(at, op, index[AxisOp(op).axis()]);
  default: break;
  }
  if (op.has(trait::Layout))
    return computeLayout(op, index);
  if (!hinted && !op.hint.empty()) {
    hinted = &op;
    hintedIndex = index;
  }
  llvm::SmallVector<Value *, 3> operands;
  for (Value *operand : op.operands)
    operands.push_back(compute(operand, index));
  return at.value(op.kind, operands, broadcastType(operands).withDType(type.dtype), op.attrs);
}

Value *NestBuilder::computeIota(const Builder &at, const Op &op, const Coordinate &position) const {
  const DType dtype = op.result->type.dtype;
  const int rank = static_cast<int>(extent.size());
  const Sym start = IotaOp(op).start() + position.offset;
  const auto along = [&](int axis) { return at.iota(dtype, rank, axis, extent[axis], extent[axis]); };
  if (position.terms.size() == 1 && position.terms[0].step == 1) {
    Value *positions = along(position.terms[0].axis);
    positions->definer->set(attr::start(start));
    return positions;
  }
  Value *sum = at.splat(start, dtype, rank);
  for (const auto &[axis, step] : position.terms)
    sum = at.elementwise(OpKind::Add,
                         {at.elementwise(OpKind::Mul, {along(axis), at.splat(step, dtype, rank)}), sum});
  return sum;
}

Value *NestBuilder::askForCut(const Op &op, Coordinate::Term along, Sym room) {
  if (!cut)
    cut = {static_cast<int>(llvm::find(nestAxes, along.axis) - nestAxes.begin()), ceilDiv(room, along.step)};
  return inside.splat(0, op.result->type.dtype, static_cast<int>(extent.size()));
}

Value *NestBuilder::computeReshape(const Op &op, const Index &index) {
  Value *x = op.operands[0];
  if (const auto kept = axesKeptBy(op))
    return compute(x, remapped(index, *kept, Coordinate{}));
  const auto [source, overrun] = unreshape(index, op.result->type.shape, x->type.shape, extent);
  if (!source.empty())
    return compute(x, source);
  // Rows that follow one another in memory can be read across their ends.
  const bool isInOrder = homes.isView(x) && homes.locate(x, root).through(op);
  if (overrun && mayCut && !isInOrder && overrun->room.isConstant() && overrun->term.step == 1 &&
      provablyLessOrEqual(extent[overrun->term.axis], 2 * overrun->size) &&
      overrun->size.constant() >= ShortestCutRow)
    return askForCut(op, overrun->term, overrun->room);
  return loadFromHome(op.result, index);
}

Value *NestBuilder::computeLayout(const Op &op, const Index &index) {
  Index source = index;
  if (op.kind == OpKind::View) {
    for (auto [inner, outer, offset, step] : llvm::zip(source, index, WindowOp(op).offsets(), stepsOf(op))) {
      inner = {offset};
      inner.add(outer, step);
    }
  } else if (op.kind == OpKind::Permute) {
    for (auto [coordinate, axis] : llvm::zip(index, PermuteOp(op).order()))
      source[*axis.constant()] = coordinate;
  } else if (op.kind != OpKind::Broadcast) {
    return op.kind == OpKind::Reshape ? computeReshape(op, index) : loadFromHome(op.result, index);
  }
  return compute(op.operands[0], source);
}

Value *NestBuilder::computeConcat(const Op &op, Index index) {
  constexpr size_t MostPiecesCut = 4;
  const int axis = AxisOp(op).axis();
  Coordinate &along = index[axis];
  const Coordinate original = along;
  const Sym length = along.length(extent);
  for (auto [i, piece] : llvm::enumerate(op.operands)) {
    const Sym room = piece->type.shape[axis] - along.offset;
    if (i + 1 == op.operands.size() || provablyLessOrEqual(length, room))
      return compute(piece, index);
    if (!provablyNonNegative(-room)) {
      if (!mayCut || along.terms.size() != 1 || !room.isConstant() || op.operands.size() > MostPiecesCut)
        break;
      return askForCut(op, along.terms[0], room);
    }
    along.offset = -room;
  }
  along = original;
  return loadFromHome(op.result, index);
}

Value *NestBuilder::computeGather(const Op &op, Index index) {
  const int axis = AxisOp(op).axis();
  Value *indices = compute(op.operands[1], index);
  StridedView source = homes.locate(op.operands[0], root);
  const Sym step = std::exchange(source.strides[axis], 0);
  auto [attrs, span] = address(source, index);
  attrs.insert(attrs.end(), {attr::step(step), attr::size(op.operands[0]->type.valid[axis])});
  if (const Attr *skip = op.find(attr::skip))
    attrs.push_back(*skip);
  for (auto [size, ofIndices] : llvm::zip(span, indices->type.shape))
    if (ofIndices != 1)
      size = ofIndices;
  Builder at = inside.like(op);
  at.hint = {};
  return at.value(OpKind::LoadIndexed, {source.buffer, indices}, Type::whole(op.result->type.dtype, span),
                  attrs);
}

} // namespace ptoc
