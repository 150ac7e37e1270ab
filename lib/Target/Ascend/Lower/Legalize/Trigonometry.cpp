#include "Target/Ascend/Lower/Legalize/Expander.h"

#include "llvm/ADT/STLExtras.h"

#include <numbers>

namespace ptoc::ascend {
namespace {

using std::numbers::pi;

/// Below `2^LargeExponent`, the number of quarter turns times each 8-bit piece of pi/2 is exact.
constexpr int LargeExponent = 16;
constexpr double QuarterTurnPieces[] = {0x1.92p0,   0x1.ep-12,  0x1.b4p-16,
                                        0x1.44p-24, 0x1.08p-34, 0x1.a308d4p-41};
/// 2/pi after the binary point.
constexpr int64_t QuarterTurnsPerRadian[] = {0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                             0xF534DDC0, 0xDB629599, 0x3C439041};

/// The angle with these f32 bits as a fraction of a turn, in units of 2^-64 (Payne and Hanek).
Sym fractionOfTurn(const Expander &in, Sym bits, Sym exponent) {
  using enum ScalarOp;
  const Sym mantissa = in.scalar(Or, in.scalar(And, bits, 0x7FFFFF), 0x800000);
  Sym total = 0;
  for (auto [i, word] : llvm::enumerate(QuarterTurnsPerRadian)) {
    // A negative count shifts every bit out, so at most one of the two shifts counts.
    const Sym product = in.scalar(Mul, mantissa, word), count = exponent - 120 - 32 * i;
    const Sym left = in.scalar(ShiftLeft, product, count), right = in.scalar(ShiftRight, product, -count);
    total = in.scalar(Add, total, in.scalar(Or, left, right));
  }
  return in.scalar(Mul, total, in.scalar(Or, in.scalar(ShiftRight, bits, 63), 1));
}

/// Rare enough to leave to the scalar unit, and only in tiles that hold such an angle.
void reduceLargeAngles(Expr x, Expr angle, Expr quadrant) {
  using enum ScalarOp;
  Expander &in = *x.owner;
  const Sym allSmall =
      apply(FloatLess, in.reduceAll(magnitude(x), Reduction::Max), Sym::ofFloat(1 << LargeExponent));
  in.when(logicalNot(allSmall), [&] {
    const Expr allBits = reinterpret(x, DType::I32);
    in.forEachElement(x.type(), [&](Sym row, Sym col) {
      const Sym bits = in.get(allBits, row, col);
      const Sym exponent = floorMod(floorDiv(bits, 1 << 23), 256);
      in.when(logicalAnd(lessOrEqual(127 + LargeExponent, exponent), lessThan(exponent, 255)), [&] {
        const Sym turn = fractionOfTurn(in, bits, exponent);
        const Sym rest = in.scalar(ToFloat, in.scalar(ShiftLeft, turn, 2));
        in.set(angle, row, col, in.scalar(FloatMul, rest, Sym::ofFloat(static_cast<float>(pi * 0x1p-65))));
        in.set(quadrant, row, col, in.scalar(ShiftRight, in.scalar(Add, turn, int64_t{1} << 61), 62));
      });
    });
  });
}

} // namespace

Expr expandSineOrCosine(Expr x, bool isCosine) {
  Expander &in = *x.owner;
  // Adding 0 turns -0 into 0, which then leaves the sign of a zero angle alone.
  const Expr quarterTurns = nearestWhole(x * (2 / pi)) + 0;
  Expr rest = x;
  for (double piece : QuarterTurnPieces)
    rest = rest - quarterTurns * piece;
  const Expr angle = in.variable(x.type()), quadrant = in.variable(x.type().withDType(DType::I32));
  in.assign(rest, angle);
  in.assign(convert(quarterTurns, DType::I32, Rounding::TiesToEven, true), quadrant);
  reduceLargeAngles(x, angle, quadrant);

  const Expr square = angle * angle, shifted = isCosine ? quadrant + 1 : quadrant;
  const Expr sine = polynomial(square, {1, -0.166666536, 0.0083320903, -0.000195052385}) * angle;
  const Expr cosine = polynomial(square, {1, -0.499999997, 0.0416666183, -0.00138866022, 2.4375143e-05});
  const Expr inFirstHalf = where(isEqual(shifted & 1, 0), sine, cosine);
  return inFirstHalf * convert(1 - (shifted & 2), DType::F32);
}

} // namespace ptoc::ascend
