#include "Target/Host/Lower/Bounds.h"

#include "IR/OpViews.h"

#include <algorithm>
#include <bit>

namespace ptoc::host {
namespace {

/// How many operations back a bound is followed.
constexpr int Reach = 6;

bool isWithin(Range range, DType dtype) {
  return range.low >= lowestInteger(dtype) && range.high <= highestInteger(dtype);
}

Range boundsOf(const Value &value, int reach);

/// Before wrapping.
Range exactBoundsOf(const Op &op, int reach) {
  if (op.kind == OpKind::Full)
    return FullOp(op).value().range();
  const auto isNarrow = [](const Value *x) { return isInteger(x->type.dtype) && sizeOf(x->type.dtype) <= 2; };
  if (!op.has(trait::Elementwise) || reach == 0 || !std::ranges::all_of(op.operands, isNarrow))
    return {};
  const Range a = boundsOf(*op.operands[0], reach - 1);
  const Range b = op.operands.size() > 1 ? boundsOf(*op.operands[1], reach - 1) : a;
  const DType dtype = op.result->type.dtype;
  const Range whole{lowestInteger(dtype), highestInteger(dtype)};
  switch (op.kind) {
  case OpKind::Cast: return a;
  case OpKind::Add: return {a.low + b.low, a.high + b.high};
  case OpKind::Sub: return {a.low - b.high, a.high - b.low};
  case OpKind::And: return b.low >= 0 ? Range{0, b.high} : a.low >= 0 ? Range{0, a.high} : whole;
  case OpKind::Or:
  case OpKind::Xor:
    return a.low >= 0 && b.low >= 0
               ? Range{0, static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max(a.high, b.high) + 1)) - 1}
               : whole;
  case OpKind::ShiftRight:
    return constantCountOf(op) ? Range{a.low >> *constantCountOf(op), a.high >> *constantCountOf(op)} : whole;
  case OpKind::ShiftLeft:
    return constantCountOf(op) ? Range{a.low << *constantCountOf(op), a.high << *constantCountOf(op)}
                               : Range{};
  case OpKind::Maximum:
  case OpKind::Minimum: return whole;
  default: return {};
  }
}

Range boundsOf(const Value &value, int reach) {
  const DType dtype = value.type.dtype;
  const Range exact = exactBoundsOf(*value.definer, reach);
  return isWithin(exact, dtype) ? exact : Range{lowestInteger(dtype), highestInteger(dtype)};
}

} // namespace

bool staysInType(const Op &op) {
  const DType dtype = op.result->type.dtype;
  return isInteger(dtype) && sizeOf(dtype) <= 2 && isWithin(exactBoundsOf(op, Reach), dtype);
}

std::optional<int64_t> constantCountOf(const Op &shift) {
  const Op &count = *shift.operands[1]->definer;
  const std::optional<int64_t> bits =
      count.kind == OpKind::Full ? FullOp(count).value().constant() : std::nullopt;
  return bits >= 0 && bits < 8 * sizeOf(shift.result->type.dtype) ? bits : std::nullopt;
}

} // namespace ptoc::host
