// Shifts by a tensor, and divisions, which the vector unit lacks.
#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {
namespace {

/// `2^n` wrapped to i32, for `n` up to 31; 0 for `n` from -126 to -1.
Expr powerOfTwo(Expr n) {
  // It is made as a negative float, since i32 holds -2^31.
  constexpr int SignAndBias = 256 + 127, MantissaBits = 23;
  const Expr negated = reinterpret((n + SignAndBias) << MantissaBits, DType::F32);
  return -convert(negated, DType::I32, Rounding::TowardZero, /*saturate=*/true);
}

/// The counts that lie within the width, and `outside` in place of the others.
Expr withinWidth(Expr counts, int64_t outside) {
  return where(isEqual(counts & (bitsOf(counts.dtype()) - 1), counts), counts, outside);
}

/// Splits `x` at bit 15, so that each part can be shifted by a product that does not overflow.
Expr shiftRightByProducts(Expr x, Expr counts) {
  const Expr high = x >> 15, low = x & 0x7FFF;
  const Expr ifShort = powerOfTwo(15 - counts);         // 0 for a count above 15.
  const Expr ifLong = powerOfTwo(31 - counts) & 0xFFFF; // 0 for the others.
  return high * ifShort + ((low * (ifShort * 2) + high * ifLong) >> 16);
}

} // namespace

Expr expandShift(OpKind kind, Expr x, Expr counts) {
  constexpr int64_t RowWorthAnInstruction = 64;
  Expander &in = *x.owner;
  const int64_t last = bitsOf(x.dtype()) - 1;
  if (kind == OpKind::ShiftRight && (isSplat(counts) || counts.type().shape == Syms{1, 1})) {
    const Sym count = isSplat(counts) ? FullOp(counts.value->definer).value() : in.get(counts, 0, 0);
    // Without its sign, a negative count is beyond the width too.
    const Sym unsignedCount = in.scalar(ScalarOp::And, count, 2 * highestInteger(x.dtype()) + 1);
    return in.native(kind, {x, in.splat(in.scalar(ScalarOp::Min, unsignedCount, last), x.dtype())});
  }
  if (kind == OpKind::ShiftRight && isColumn(counts.type()) && colsOf(x.type()) >= RowWorthAnInstruction)
    return in.native(kind, {x, withinWidth(counts, last)});
  const Expr wide = convert(x, DType::I32), wideCounts = convert(counts, DType::I32);
  return convert(kind == OpKind::ShiftLeft ? wide * powerOfTwo(withinWidth(wideCounts, -1))
                                           : shiftRightByProducts(wide, withinWidth(wideCounts, 31)),
                 x.dtype());
}

Expr smallQuotient(Expr x, Sym divisor) {
  // Adding a half keeps the quotient further from a whole number than the rounding can move it.
  const Expr quotient = (convert(x, DType::F32) + 0.5) / x.owner->splat(divisor, DType::F32);
  return convert(quotient, x.dtype(), Rounding::Down, /*saturate=*/true);
}

} // namespace ptoc::ascend
