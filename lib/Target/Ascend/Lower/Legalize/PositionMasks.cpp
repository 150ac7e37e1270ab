#include "Target/Ascend/Lower/Legalize/PositionMasks.h"

namespace ptoc::ascend {
namespace {

/// A smaller tile is masked in about the time that the test and the copy take.
constexpr int64_t FewestElements = 2048;

Sym fitsWord(Sym low, Sym high) {
  return logicalAnd(lessOrEqual(INT32_MIN, low), lessOrEqual(high, INT32_MAX));
}
Sym clampedToWord(Sym value) { return max(min(value, INT32_MAX), INT32_MIN); }

} // namespace

std::optional<PositionMasks::Bounds> PositionMasks::boundsOf(const Value *tile) const {
  if (tile->type.dtype != DType::I32)
    return std::nullopt;
  if (tile->definer->kind == OpKind::Full) {
    const Sym value = FullOp(tile->definer).value();
    return Bounds{clampedToWord(value), clampedToWord(value), fitsWord(value, value)};
  }
  const auto known = bounds.find(tile);
  return known == bounds.end() ? std::nullopt : std::optional(known->second);
}

void PositionMasks::note(const Op &op, const Value *result) {
  using enum OpKind;
  if (op.kind == Iota && result->type.dtype == DType::I32) {
    const Sym start = IotaOp(op).start(), low = clampedToWord(start);
    bounds[result] = {low, low + result->type.valid[AxisOp(op).axis()] - 1, fitsWord(start, start)};
  }
  if (!llvm::is_contained({Add, Sub, Lt, Le}, op.kind))
    return;
  const std::optional<Bounds> a = boundsOf(op.operands[0]), b = boundsOf(op.operands[1]);
  if (!a || !b)
    return;
  const Sym areTrue = logicalAnd(a->areTrue, b->areTrue);
  if (op.kind == Add || op.kind == Sub) {
    bounds[result] = op.kind == Add ? Bounds{a->low + b->low, a->high + b->high, areTrue}
                                    : Bounds{a->low - b->high, a->high - b->low, areTrue};
    return;
  }
  const Sym isExact = logicalAnd(areTrue, logicalAnd(fitsWord(a->low, a->high), fitsWord(b->low, b->high)));
  const int gap = op.kind == Lt;
  comparisons[result] = {op.kind, op.operands[0], op.operands[1],
                         logicalAnd(isExact, lessOrEqual(a->high + gap, b->low)),
                         logicalAnd(isExact, lessThan(b->high, a->low + gap))};
}

std::optional<Expr> PositionMasks::select(Expr condition, Expr a, Expr b) const {
  const auto known = comparisons.find(condition.value);
  const Type type = broadcastOf({condition, a, b});
  if (known == comparisons.end() || type.dtype == DType::I64 || rowsOf(type) * colsOf(type) < FewestElements)
    return std::nullopt;
  const Comparison &mask = known->second;
  // The tiles that matter are those that keep the computed operand.
  const bool keepsFirst = !isSplat(a) || isSplat(b);
  const Sym isNeedless = keepsFirst ? mask.alwaysHolds : mask.neverHolds;
  if (isNeedless.isConstant())
    return std::nullopt;
  Expander &in = *condition.owner;
  return in.either(
      isNeedless, type, [&] { return keepsFirst ? a : b; },
      [&] { return where(compute(mask.kind, {in.wrap(mask.left), in.wrap(mask.right)}), a, b); });
}

} // namespace ptoc::ascend
