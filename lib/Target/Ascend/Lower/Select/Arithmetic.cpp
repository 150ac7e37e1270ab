#include "Target/Ascend/Lower/Select/Selector.h"

#include "Target/Ascend/Lower/Arith.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using isa::Arith;

Arith combinerOf(Reduction kind) {
  switch (kind) {
  case Reduction::Sum: return Arith::Add;
  case Reduction::Prod: return Arith::Mul;
  case Reduction::Max: return Arith::Max;
  case Reduction::Min: return Arith::Min;
  }
  return Arith::None;
}

isa::RoundMode roundModeOf(Rounding mode) {
  switch (mode) {
  case Rounding::TiesToEven: return isa::RoundMode::Rint;
  case Rounding::TiesAway: return isa::RoundMode::Round;
  case Rounding::Down: return isa::RoundMode::Floor;
  case Rounding::Up: return isa::RoundMode::Ceil;
  case Rounding::TowardZero: return isa::RoundMode::Trunc;
  }
  compilerBug("a rounding has no mode on the device");
}

isa::CompareMode compareModeOf(OpKind kind, bool isSwapped) {
  using isa::CompareMode;
  if (kind == OpKind::Lt)
    return isSwapped ? CompareMode::Gt : CompareMode::Lt;
  if (kind == OpKind::Le)
    return isSwapped ? CompareMode::Ge : CompareMode::Le;
  return kind == OpKind::Eq ? CompareMode::Eq : CompareMode::Ne;
}

bool commutes(Arith arith) {
  return !llvm::is_contained({Arith::Sub, Arith::Div, Arith::Shl, Arith::Shr}, arith);
}

Builder::Attrs scalarArgument(const Value *splat) {
  return {attr::args(Syms{FullOp(splat->definer).value()})};
}

} // namespace

Selector::Spread Selector::spreadOf(const Value *value, const Type &result) {
  if (value->definer->kind == OpKind::Full)
    return Spread::Splat;
  if (value->type.shape == result.shape)
    return Spread::Same;
  if (colsOf(value->type) != 1)
    return Spread::Row;
  // A single element is the column of a result that lies as one row.
  const bool isOneRow = rowsOf(result) == 1 || isColumn(result);
  return rowsOf(value->type) != 1 || isOneRow ? Spread::Column : Spread::Single;
}

Value *Selector::tileOf(Value *value) {
  return value->definer->kind == OpKind::Full ? stretched(value, value->type) : tiles.at(value);
}

Value *Selector::stretched(Value *value, const Type &result) {
  const Type stored = storageTypeOf(result.withDType(value->type.dtype));
  if (spreadOf(value, result) == Spread::Same)
    return withValid(tileOf(value), stored.valid[0], stored.valid[1]);
  Value *tile = declare(stored, "stretch");
  stretchInto(tile, value, result);
  return tile;
}

Value *Selector::rowFor(Value *tile, Value *value) {
  if (colsOf(value->type) != 1)
    return withValid(tileOf(value), 1, tile->type.valid[1]);
  Value *row =
      declare({tile->type.dtype, {1, tile->type.shape[1]}, {1, tile->type.valid[1]}, Memory::UB}, "row");
  emit(Opcode::RowExpand, {row, asColumn(tileOf(value), 1)});
  return row;
}

void Selector::stretchInto(Value *tile, Value *value, const Type &result) {
  switch (spreadOf(value, result)) {
  case Spread::Splat: emit(Opcode::Fill, {tile}, scalarArgument(value)); break;
  case Spread::Same: emit(Opcode::Move, {tile, stretched(value, result)}); break;
  case Spread::Column: emit(Opcode::RowExpand, {tile, asColumn(tileOf(value), tile->type.valid[0])}); break;
  case Spread::Row:
  case Spread::Single: emit(Opcode::ColExpand, {tile, rowFor(tile, value)}); break;
  }
}

void Selector::selectArithmetic(const Op &op) {
  switch (op.kind) {
  case OpKind::Assign:
    if (op.operands[0] != op.operands[1])
      stretchInto(tileOf(op.operands[1]), op.operands[0], op.operands[1]->type);
    return;
  case OpKind::Iota: return selectIota(op);
  case OpKind::Reduce: return selectReduction(op);
  case OpKind::Where: return selectWhere(op);
  case OpKind::Cast: return selectConversion(op, CastOp(op).rounding());
  case OpKind::Round: return selectConversion(op, Rounding::TiesToEven);
  case OpKind::Floor: return selectConversion(op, Rounding::Down);
  case OpKind::Ceil: return selectConversion(op, Rounding::Up);
  case OpKind::Trunc: return selectConversion(op, Rounding::TowardZero);
  default: break;
  }
  if (op.has(trait::Compares))
    return selectComparison(op);
  const Arith arith = arithOf(op.kind);
  if (arith == Arith::None)
    refuse(op, "has no instruction on this device");
  if (op.operands.size() == 2)
    return selectBinary(arith, op);
  Value *a = stretched(op.operands[0], op.result->type);
  emit(*isa::findOpcode(isa::Form::Unary, arith), {declareResult(op), a});
}

/// The scalar unit writes an iota, so a long one is the sum of a short row and a short column.
void Selector::selectIota(const Op &op) {
  constexpr int64_t Lanes = 64, LongestWritten = 4 * Lanes;
  const Type stored = storageTypeOf(op.result->type);
  if (colsOf(stored) <= LongestWritten) {
    emit(Opcode::Iota, {declareResult(op)}, {attr::args(Syms{IotaOp(op).start()})});
    return;
  }
  const int64_t rows = ceilDiv(colsOf(stored), Lanes);
  const auto tile = [&](int64_t height, int64_t width) {
    return declare(storageTypeOf(Type::whole(stored.dtype, {height, width})), "iota");
  };
  Value *lanes = tile(1, Lanes), *rowNumbers = tile(1, rows), *rowStarts = tile(1, rows);
  Value *repeated = tile(rows, Lanes), *positions = tile(rows, Lanes);
  emit(Opcode::Iota, {lanes}, {attr::args(Syms{IotaOp(op).start()})});
  emit(Opcode::Iota, {rowNumbers}, {attr::args(Syms{0})});
  emit(Opcode::MulS, {rowStarts, rowNumbers}, {attr::args(Syms{Lanes})});
  emit(Opcode::ColExpand, {repeated, lanes});
  emit(Opcode::RowExpandAdd, {positions, repeated, asColumn(rowStarts, rows)});
  tiles[op.result] = alias(positions, stored);
}

/// Emits `d = a op b` for a tile `a` and a value `b`, if an instruction stretches `b` by itself.
bool Selector::selectWithStretched(Arith arith, Value *d, Value *a, Value *b, const Type &result) {
  const Spread spread = spreadOf(b, result);
  if (spread == Spread::Splat && arith == Arith::Sub && !isFloat(result.dtype)) {
    emit(Opcode::AddS, {d, a}, {attr::args(Syms{-FullOp(b->definer).value()})});
    return true;
  }
  if (spread == Spread::Column && arith == Arith::Shr) {
    loop("row", d->type.valid[0], [&](Sym row) {
      const Sym count =
          *emit(Opcode::GetValue, {tileOf(b)}, {attr::args(Syms{row}), attr::dtype(result.dtype)})->variable;
      emit(Opcode::ShrS, {rowOf(d, row), rowOf(a, row)}, {attr::args(Syms{count})});
    });
    return true;
  }
  const isa::Form form = spread == Spread::Splat    ? isa::Form::WithScalar
                         : spread == Spread::Column ? isa::Form::WithColumn
                                                    : isa::Form::WithRow;
  const std::optional<Opcode> opcode = isa::findOpcode(form, arith);
  if (spread == Spread::Same || !opcode)
    return false;
  if (spread == Spread::Splat)
    emit(*opcode, {d, a}, scalarArgument(b));
  else
    emit(*opcode, {d, a, spread == Spread::Column ? asColumn(tileOf(b), d->type.valid[0]) : rowFor(d, b)});
  return true;
}

void Selector::selectBinary(Arith arith, const Op &op) {
  const Type &result = op.result->type;
  Value *first = op.operands[0], *second = op.operands[1];
  const bool isBackwards =
      spreadOf(first, result) != Spread::Same && spreadOf(second, result) == Spread::Same;
  if (isBackwards && arith == Arith::Div && spreadOf(first, result) == Spread::Splat) {
    Value *divisor = stretched(second, result);
    emit(Opcode::SDiv, {declareResult(op), divisor}, scalarArgument(first));
    return;
  }
  const bool swaps = isBackwards && (commutes(arith) || arith == Arith::Sub);
  if (swaps)
    std::swap(first, second);
  Value *a = stretched(first, result);
  if (swaps && arith == Arith::Sub) {
    Value *negated = declare(a->type, "neg");
    emit(Opcode::Neg, {negated, a});
    a = negated;
    arith = Arith::Add;
  }
  Value *d = declareResult(op);
  if (!selectWithStretched(arith, d, a, second, result))
    emit(isa::findOpcode(isa::Form::Binary, arith).value_or(Opcode::Xor), {d, a, stretched(second, result)});
}

void Selector::selectConversion(const Op &op, Rounding mode) {
  Value *a = stretched(op.operands[0], op.result->type);
  Op *conversion = emit(Opcode::Convert, {declareResult(op), a}, {attr::round(roundModeOf(mode))});
  if (op.kind == OpKind::Cast && CastOp(op).saturate())
    conversion->set(attr::saturate(true));
}

void Selector::selectComparison(const Op &op) {
  const Type &result = op.result->type;
  Value *first = op.operands[0], *second = op.operands[1];
  const bool isSwapped = spreadOf(first, result) == Spread::Splat;
  if (isSwapped)
    std::swap(first, second);
  Value *a = stretched(first, result);
  const Type &compared = a->type;
  const int64_t pitch = roundUp(ceilDiv(colsOf(compared), 8), isa::BlockBytes);
  Value *mask = declare(
      {DType::U8, {compared.shape[0], pitch}, {compared.valid[0], ceilDiv(compared.valid[1], 8)}, Memory::UB},
      "mask");
  tiles[op.result] = mask;
  Op *comparison = spreadOf(second, result) == Spread::Splat
                       ? emit(Opcode::CompareS, {mask, a}, scalarArgument(second))
                       : emit(Opcode::Compare, {mask, a, stretched(second, result)});
  comparison->set(attr::compare(compareModeOf(op.kind, isSwapped)));
}

void Selector::selectWhere(const Op &op) {
  const Type &result = op.result->type;
  if (!op.operands[0]->definer->has(trait::Compares) || op.operands[0]->type.shape != result.shape)
    refuse(op, "needs a comparison of its own shape");
  Value *first = op.operands[1], *second = op.operands[2];
  // A choice between two tiles starts anew for each row, so a mask is turned round to avoid one.
  const bool swaps = spreadOf(first, result) == Spread::Splat && spreadOf(second, result) != Spread::Splat;
  if (swaps)
    std::swap(first, second);
  Value *a = stretched(first, result), *d = declareResult(op);
  Value *mask = withValid(tileOf(op.operands[0]), d->type.valid[0], ceilDiv(d->type.valid[1], 8));
  if (swaps) {
    Value *opposite = declare(mask->type, "mask");
    emit(Opcode::Not, {opposite, mask});
    mask = opposite;
  }
  if (spreadOf(second, result) == Spread::Splat)
    emit(Opcode::SelectS, {d, mask, a}, scalarArgument(second));
  else
    emit(Opcode::Select, {d, mask, a, stretched(second, result)});
}

void Selector::selectReduction(const Op &op) {
  const Arith arith = combinerOf(ReduceOp(op).reduction());
  Value *a = tileOf(op.operands[0]), *d = declareResult(op);
  if (AxisOp(op).axis() == 1 || isColumn(op.operands[0]->type))
    emit(*isa::findOpcode(isa::Form::RowReduce, arith), {asColumn(d, a->type.valid[0]), a});
  else
    emit(*isa::findOpcode(isa::Form::ColReduce, arith), {d, a});
}

} // namespace ptoc::ascend
