// The f32 functions that the device lacks, from those that it has. The polynomials are minimax fits, or
// Taylor series where their coefficients are fractions. There is no fused multiply-add to lean on.
#include "Target/Ascend/Lower/Legalize/Expander.h"

#include "llvm/ADT/STLExtras.h"

#include <numbers>

namespace ptoc::ascend {
namespace {

using std::numbers::ln2, std::numbers::log2e;
constexpr double Infinity = std::numeric_limits<double>::infinity();
constexpr double NaN = std::numeric_limits<double>::quiet_NaN();

Expr exponential(Expr x) { return compute(OpKind::Exp, {x}); }
Expr logarithm(Expr x) { return compute(OpKind::Log, {x}); }
Expr clamped(Expr x, double limit) { return larger(smaller(x, limit), -limit); }
Expr wholeToInteger(Expr x) { return convert(x, DType::I32, Rounding::TiesToEven, true); }
Expr signBitOf(Expr x) { return reinterpret(x, DType::I32) & INT32_MIN; }
Expr withSign(Expr positive, Expr signBit) {
  return reinterpret(reinterpret(positive, DType::I32) | signBit, DType::F32);
}
/// The first 12 bits of `x`: the product of two such is exact.
Expr leadingBits(Expr x) { return reinterpret(reinterpret(x, DType::I32) & ~0xFFF, DType::F32); }

/// `2^(high + low)`, where the sum would lose bits.
Expr exponential2(Expr high, std::optional<Expr> low = std::nullopt) {
  const Expr whole = nearestWhole(clamped(low ? high + *low : high, 200));
  const Expr fraction = low ? high - whole + *low : high - whole;
  const Expr mantissa = exponential(clamped(fraction, 1) * ln2);
  return timesPowerOfTwo(mantissa, wholeToInteger(whole));
}

/// `x` is `mantissa * 2^exponent`, with a mantissa from about sqrt(1/2) to sqrt(2) unless `x` is special.
struct Normalized {
  Expr exponent, mantissa;
};
Normalized normalize(Expr x) {
  const Expr exponent = nearestWhole(clamped(logarithm(x) * log2e, 150));
  return {exponent, timesPowerOfTwo(x, -wholeToInteger(exponent))};
}

Expr exponentialMinusOne(Expr x) {
  const Expr series =
      polynomial(x, {1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320});
  const Expr small = series * x, large = exponential(x) - 1;
  return where(isLess(magnitude(x), 0.5), small, large);
}

/// Corrects `log(1 + x)` by the ratio of `x` to what the rounded sum kept of it.
Expr logarithmOfOnePlus(Expr x) {
  const Expr sum = x + 1, finite = smaller(x, 0x1p100), kept = finite + 1 - 1;
  const Expr ratio = finite / kept, corrected = logarithm(sum) * ratio;
  return where(isEqual(kept, 0), x, corrected);
}

/// (u - 1) / (u + 1) with u = exp(2x), times 2x / log(u), which undoes the rounding of u and so keeps the
/// bits of a small result. Past the first clamp that factor exceeds 1, and the second gives exactly 1.
Expr hyperbolicTangent(Expr x) {
  constexpr double Tiny = 0x1p-60; // Turns 0 / 0 into 1, and is lost in every other sum.
  const Expr doubled = x * 2, u = exponential(clamped(doubled, 20));
  const Expr logOfU = logarithm(u), below = u - 1, above = u + 1;
  const Expr numerator = below + Tiny, divisor = logOfU + Tiny;
  return clamped(numerator / (divisor * above) * doubled, 1);
}

Expr errorFunction(Expr x) {
  const Expr small = x * polynomial(x * x, {1.12837917, -0.376126258, 0.112835851, -0.0268538119,
                                            0.00518832756, -0.000801019253, 7.85385775e-05});
  const Expr size = magnitude(x);
  const Expr logOfComplement =
      polynomial(smaller(size, 4) - 1, {-1.84960552, -2.63896682, -0.843118336, -0.0415006904, 0.00989089588,
                                        -0.00182616638, 0.000185574893});
  const Expr positive = 1 - exponential(logOfComplement), large = positive * clamped(x, 1);
  return where(isLess(size, 1), small, large);
}

struct TwoFloats {
  Expr high, low; ///< `high` has 12 bits.
};

/// To about 30 bits, for finite positive `x`: log(m) is 2 atanh(s) with s = (m - 1) / (m + 1).
TwoFloats preciseLogarithm2(Expr x) {
  constexpr double Scale = 2 * log2e, ScaleHigh = 0x1.714p1;
  const auto [exponent, m] = normalize(x);
  const Expr u = m - 1, v = m + 1, s = u / v;
  const Expr sHigh = leadingBits(s), vHigh = leadingBits(v), vLow = m - (vHigh - 1);
  const Expr rest = u - sHigh * vHigh, sLow = (rest - sHigh * vLow) / v;
  const Expr square = s * s, series = polynomial(square, {1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11});
  const Expr tail = square * s * series + sLow;
  const Expr atanhHigh = leadingBits(sHigh + tail), atanhLow = tail - (atanhHigh - sHigh);
  const Expr exact = atanhHigh * ScaleHigh, cross = atanhHigh * (Scale - ScaleHigh),
             low = cross + atanhLow * Scale;
  const Expr high = leadingBits(exact + low + exponent);
  return {high, low - (high - exponent - exact)};
}

/// `|a| mod |b|`, exactly: long division of the mantissas on the scalar unit.
Expr truncatedRemainder(Expr a, Expr b) {
  using enum ScalarOp;
  constexpr int BitsPerStep = 39,
                Steps = 7; // 24 + 39 bits fit a register; exponents differ by less than 7 * 39.
  Expander &in = *a.owner;
  const auto split = [](Expr positive) {
    const Expr bits = reinterpret(positive, DType::I32), exponent = larger(bits >> 23, 1);
    return std::pair(exponent, bits - ((exponent - 1) << 23));
  };
  const auto [aExponent, aMantissa] = split(a);
  const auto [bExponent, bMantissa] = split(b);
  const Expr gap = larger(aExponent - bExponent, 0);
  const Expr mantissa =
      in.mapElements(broadcastOf({a, b}), {aMantissa, bMantissa, gap}, [&](llvm::ArrayRef<Sym> x) {
        Sym rest = x[0], left = x[2];
        for (int step = 0; step < Steps; ++step) {
          const Sym count = in.scalar(Min, left, BitsPerStep);
          rest = in.scalar(Mod, in.scalar(ShiftLeft, rest, count), x[1]);
          left = step + 1 < Steps ? in.scalar(Sub, left, count) : left;
        }
        return in.scalar(ToFloat, rest);
      });
  const Expr exact = timesPowerOfTwo(mantissa, bExponent - 150);
  const Expr nanIfUndefined = exact * (b / b), checked = nanIfUndefined + (a - a);
  return where(isLess(a, b), a, checked);
}

} // namespace

Expr polynomial(Expr x, llvm::ArrayRef<double> coefficients) {
  Expr total = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    total = x * total + coefficient;
  return total;
}

Expr timesPowerOfTwo(Expr x, Expr n) {
  const auto power = [](Expr exponent) { return reinterpret((exponent + 127) << 23, DType::F32); };
  const Expr half = n >> 1, partly = x * power(half);
  return partly * power(n - half);
}

Expr expandPower(Expr x, Expr y) {
  if (const std::optional<Sym> known = constantIn(y.value)) {
    const float exponent = wordToFloat(known->constantWord());
    if (exponent == 2 || exponent == 3)
      return exponent == 2 ? x * x : x * x * x;
  }
  // Any larger exponent is even too, and takes every base but 1 out of range.
  const Expr size = magnitude(x), power = clamped(y, 0x1p40);
  const auto [logHigh, logLow] = preciseLogarithm2(size);
  const Expr powerHigh = leadingBits(power), cross = (power - powerHigh) * logHigh;
  const Expr low = cross + power * logLow, ordinary = exponential2(powerHigh * logHigh, low);

  const Expr roughLog = logarithm(size), special = exponential(power * roughLog);
  const Expr positive = where(isLess(magnitude(roughLog), Infinity), ordinary, special);
  const Expr parity = magnitude(power - nearestWhole(power * 0.5) * 2), signBit = signBitOf(x);
  const Expr ofWholePower = withSign(positive, where(isEqual(parity, 1), signBit, 0));
  const Expr finiteBase = where(isLess(size, Infinity), x, 0);
  const Expr ofOtherPower = where(isLess(finiteBase, 0), NaN, positive);
  const Expr result = where(isEqual(nearestWhole(power), power), ofWholePower, ofOtherPower);
  const Expr unlessZerothPower = where(compute(OpKind::Ne, {y, 0}), result, 1);
  return where(compute(OpKind::Ne, {x, 1}), unlessZerothPower, 1);
}

Expr expandFlooredDivision(Expr a, Expr b, bool wantsRemainder) {
  const Expr aSize = magnitude(a), size = truncatedRemainder(aSize, magnitude(b));
  const Expr bSign = signBitOf(b), rest = withSign(size, signBitOf(a));
  const Expr unit = withSign(a.owner->splat(1, DType::F32), bSign), overshoots = isLess(rest * unit, 0);
  if (wantsRemainder) {
    const Expr corrected = rest + b;
    return where(overshoots, corrected, withSign(size, bSign));
  }
  const Expr rough = a / b, truncated = nearestWhole((a - rest) / b);
  const Expr floored = magnitude(where(overshoots, truncated - 1, truncated));
  const Expr quotient = withSign(floored, signBitOf(rough));
  return where(isEqual(b, 0), rough, quotient);
}

Expr expandFunction(OpKind kind, llvm::ArrayRef<Expr> operands) {
  const Expr x = operands.front(), y = operands.back();
  switch (kind) {
  case OpKind::Rsqrt: return 1 / compute(OpKind::Sqrt, {x});
  case OpKind::Exp2: return exponential2(x);
  case OpKind::Expm1: return exponentialMinusOne(x);
  case OpKind::Log2: {
    const auto [exponent, mantissa] = normalize(x);
    return logarithm(mantissa) * log2e + exponent;
  }
  case OpKind::Log1p: return logarithmOfOnePlus(x);
  case OpKind::Tanh: return hyperbolicTangent(x);
  case OpKind::Erf: return errorFunction(x);
  case OpKind::Sin:
  case OpKind::Cos: return expandSineOrCosine(x, kind == OpKind::Cos);
  case OpKind::Pow: return expandPower(x, y);
  case OpKind::FloorDiv:
  case OpKind::Remainder: return expandFlooredDivision(x, y, kind == OpKind::Remainder);
  default: compilerBug("'" + infoOf(kind).spelling.str() + "' has no Ascend form");
  }
}

} // namespace ptoc::ascend
