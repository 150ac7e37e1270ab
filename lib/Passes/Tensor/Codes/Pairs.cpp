#include "Passes/Tensor/Codes/Pairs.h"

#include "Passes/Tensor/Codes/Formula.h"
#include "Passes/Tensor/Expand.h"

namespace ptoc::codes {
namespace {

bool isEven(Sym number) { return provablyDivisible(number, 2); }
Sym parityOf(Sym number) { return isEven(number) ? Sym(0) : floorMod(number, 2); }

Syms withLast(llvm::ArrayRef<Sym> list, Sym last) {
  Syms changed(list);
  changed.back() = last;
  return changed;
}

Syms halved(llvm::ArrayRef<Sym> list) { return withLast(list, ceilDiv(list.back(), 2)); }

Builder::Attrs windowAttrs(llvm::ArrayRef<Sym> offsets, llvm::ArrayRef<Sym> steps) {
  Builder::Attrs attrs{attr::offsets(offsets)};
  if (llvm::any_of(steps, [](Sym step) { return step != 1; }))
    attrs.push_back(attr::steps(steps));
  return attrs;
}

Value *allCodesOf(const Builder &builder, Value *pairs, Unpacking way) {
  const Formula pair(builder, pairs);
  const Type &type = pairs->type;
  const Type codes{DType::U8, withLast(type.shape, 2 * type.shape.back()),
                   withLast(type.valid, 2 * type.valid.back())};
  if (way == Unpacking::Spread || type.rank() == MaxRank) {
    const Formula word = pair.as(DType::I16);
    return builder.value(OpKind::Bitcast, {((word | (word << 4)) & 0x0F0F).value}, codes);
  }
  Value *low = builder.unsqueeze((pair & 15).value, type.rank());
  Value *high = builder.unsqueeze((pair >> 4).value, type.rank());
  const Type both{DType::U8, withLast(low->type.shape, 2), withLast(low->type.valid, 2)};
  return builder.value(OpKind::Reshape,
                       {builder.value(OpKind::Concat, {low, high}, both, {attr::axis(type.rank())})}, codes);
}

/// A window, as the bytes around it and its place among their codes.
class Cover {
public:
  explicit Cover(const Op &window) : offsets(WindowOp(window).offsets()), steps(stepsOf(window)) {}

  Builder::Attrs bytes() const {
    return windowAttrs(withLast(offsets, floorDiv(offsets.back(), 2)), withLast(steps, 1));
  }
  Builder::Attrs within() const {
    return windowAttrs(withLast(Syms(offsets.size(), 0), parityOf(offsets.back())),
                       withLast(Syms(steps.size(), 1), steps.back()));
  }
  /// Of the bytes, for a window of `type`. Their shape has room for either parity.
  Type typeFor(const Type &type) const {
    const auto span = [&](Sym count, Sym parity) {
      return min(count, 1) * (floorDiv(parity + max(count - 1, 0) * steps.back(), 2) + 1);
    };
    return {DType::U8, withLast(type.shape, span(type.shape.back(), 1)),
            withLast(type.valid, span(type.valid.back(), parityOf(offsets.back())))};
  }

private:
  Syms offsets, steps;
};

/// Whether every element of a row has the same index, on another axis.
bool indexesRows(const Op &op) {
  const Type &index = IndexedOp(op).indices()->type;
  return AxisOp(op).axis() != index.rank() - 1 && index.shape.back() == 1;
}

} // namespace

Type pairsTypeOf(Type type) { return {DType::U8, halved(type.shape), halved(type.valid), type.memory}; }

Value *unpack(const Builder &builder, Value *pairs, const Type &type, Unpacking way) {
  Value *codes = allCodesOf(builder, pairs, way);
  return builder.corner(codes, {DType::U8, type.shape, type.valid});
}

Value *pack(const Builder &builder, Value *codes, Sym length) {
  const Type &type = codes->type;
  if (type.shape.back() == 1)
    return (Formula(builder, codes) * 0x11).value;
  const Sym count = floorDiv(length, 2);
  Value *even = slice(builder, codes, type.rank() - 1, 0, 2 * count);
  const Formula both(builder,
                     builder.value(OpKind::Bitcast, {even},
                                   {DType::I16, withLast(type.shape, count), withLast(type.valid, count)}));
  return ((both | (both >> 4)) & 0xFF).exactlyAs(DType::U8).value;
}

Value *moveWholePairs(const Builder &builder, const Op &op, Value *pairs) {
  const Type &type = op.result->type;
  const auto moved = [&](Builder::Values operands, Builder::Attrs attrs) {
    return builder.value(op.kind, operands, pairsTypeOf(type), std::move(attrs));
  };
  switch (op.kind) {
  case OpKind::Read: return moved({pairs}, {});
  case OpKind::View:
    return isEven(WindowOp(op).offsets().back()) && stepsOf(op).back() == 1
               ? moved({pairs}, Cover(op).bytes())
               : nullptr;
  case OpKind::Reshape: {
    const Sym before = op.operands[0]->type.shape.back(), after = type.shape.back();
    return before == after || (isEven(before) && isEven(after)) ? moved({pairs}, {}) : nullptr;
  }
  case OpKind::Permute:
    return PermuteOp(op).order().back() == type.rank() - 1 ? moved({pairs}, op.attrs) : nullptr;
  case OpKind::Gather: return indexesRows(op) ? moved({pairs, op.operands[1]}, op.attrs) : nullptr;
  default: return nullptr;
  }
}

Value *unpackWindow(const Builder &builder, const Op &view, Value *pairs, Unpacking way) {
  const Cover cover(view);
  const Type &type = view.result->type;
  Value *bytes = builder.value(OpKind::View, {pairs}, cover.typeFor(type), cover.bytes());
  return builder.value(OpKind::View, {allCodesOf(builder, bytes, way)}, type.withDType(DType::U8),
                       cover.within());
}

Sym writesWholePairs(const Op &write) {
  if (stepsOf(write).back() != 1)
    return 0;
  return logicalNot(
      logicalOr(parityOf(WriteOp(write).offsets().back()), parityOf(WriteOp(write).extent().back())));
}

void writePairs(const Builder &builder, const Op &write, Value *pairs, Value *buffer) {
  const llvm::ArrayRef<Sym> extent = WriteOp(write).extent();
  builder.op(OpKind::Write, {pairs, buffer}, Cover(write).bytes())
      ->set(attr::extent(withLast(extent, floorDiv(extent.back(), 2))));
}

void writeAmongPairs(const Builder &builder, const Op &write, Value *codes, Value *buffer, Unpacking way) {
  const Cover cover(write);
  const llvm::ArrayRef<Sym> extent = WriteOp(write).extent();
  const Type bytes = Type::whole(DType::U8, cover.typeFor(Type::whole(DType::U8, extent)).valid);
  Value *before =
      allCodesOf(builder, builder.value(OpKind::View, {builder.read(buffer)}, bytes, cover.bytes()), way);
  Value *scratch = bufferHolding(builder, before, before->type);
  builder.op(OpKind::Write, {codes, scratch}, cover.within())->set(attr::extent(extent));
  builder
      .op(OpKind::Write, {pack(builder, builder.read(scratch), before->type.shape.back()), buffer},
          cover.bytes())
      ->set(attr::extent(bytes.shape));
}

bool scattersWholePairs(const Op &scatter) {
  const ScatterOp view(scatter);
  return indexesRows(scatter) && !view.add() && isEven(view.shape().back()) && isEven(view.extent().back());
}

void scatterPairs(const Builder &builder, const Op &scatter, Value *pairs, Value *buffer) {
  Op *moved = builder.op(OpKind::Scatter, {pairs, scatter.operands[1], buffer}, scatter.attrs);
  moved->set(attr::shape(halved(ScatterOp(scatter).shape())));
  moved->set(attr::extent(halved(ScatterOp(scatter).extent())));
}

} // namespace ptoc::codes
