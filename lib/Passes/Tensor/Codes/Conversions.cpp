#include "Passes/Tensor/Codes/Conversions.h"

#include "Support/Codes.h"

#include <bit>
#include <cmath>

namespace ptoc::codes {
namespace {

using enum DType;

// The fields of an f32.
constexpr int Fraction = 23, Bias = 127, LeastNormal = 1 << Fraction;
constexpr int Infinity = 0xFF << Fraction, QuietBit = LeastNormal / 2, Magnitude = INT32_MAX;

int bitsOfFloat(double value) { return std::bit_cast<int>(static_cast<float>(value)); }
int largestCode(DType dtype) { return encodeFloat(dtype, static_cast<float>(largestFinite(dtype))); }
bool isDirected(Rounding mode) { return mode != Rounding::TiesToEven && mode != Rounding::TiesAway; }

/// All ones where `x` exceeds `bound`, else 0. Neither is negative.
Formula maskAbove(Formula x, int bound) { return (bound - x) >> 31; }

Formula withSignOf(Formula code, DType dtype, Formula bits) {
  return (bits | (code >> (bitsOf(dtype) - 1) << 31)).reinterpreted();
}

/// A sign, an exponent and a fraction, as IEEE 754 has them.
Formula decodeFields(Formula code, DType dtype) {
  const Formula fields = code & ((1 << (bitsOf(dtype) - 1)) - 1);
  const int lowest = lowestExponent(dtype);
  const Formula normal =
      ((fields << (Fraction - dtypeInfo(dtype).fractionBits)) + ((Bias + lowest - 1) << Fraction))
          .reinterpreted();
  // The second is the value of a subnormal code, and is the smaller just for those.
  Formula bits = smaller(normal, normal + normal - std::ldexp(1.0, lowest)).reinterpreted();
  if (hasNan(dtype))
    bits = bits | (maskAbove(fields, largestCode(dtype)) & Infinity);
  return withSignOf(code, dtype, bits);
}

Formula decodeScale(Formula code) {
  // The quiet bit alone is 2^-127, and turns infinity into NaN.
  return (larger(code << Fraction, QuietBit) | (maskAbove(code, largestCode(F8E8M0)) & QuietBit))
      .reinterpreted();
}

/// Support/Codes.cpp describes the fields.
Formula decodeTapered(Formula code) {
  const Formula fields = code & 0x7F;
  // Scaled by 1, 2 or 4, every code has three bits of fraction.
  const Formula factor = larger((fields >> 5) * 2 - 2, 1), eighths = fields * factor;
  const Formula leadingOne = smaller(fields >> 4, 2) * factor;
  const Formula field = (eighths >> 3) & larger(leadingOne * 2 - 1, 0);
  const Formula exponent = where(isLess(field, leadingOne), field + leadingOne, 0 - field);
  const Formula normal = ((exponent + Bias) * 8 + (eighths & 7)) << (Fraction - 3);
  const Formula small = ((fields + (Bias + lowestExponent(HiF8) - 1)) << Fraction) * smaller(fields, 1);
  const Formula finite = where(isLess(fields, 8), small, normal);
  const Formula bits = where(isEqual(fields, largestCode(HiF8) + 1), Infinity, finite);
  return withSignOf(code, HiF8, where(isEqual(code, encodeFloat(HiF8, NAN)), Infinity | QuietBit, bits));
}

/// The parts of an f32, for a rounding to fewer digits.
struct Source {
  Source(Formula x, Rounding mode) : bits(x.reinterpreted()), size(bits & Magnitude), mode(mode) {}

  /// The magnitude `bounded`, rounded to a whole number of units of 2^`unit`, as that number.
  Formula digits(Formula bounded, Formula unit) const {
    const bool needsSign = mode == Rounding::Down || mode == Rounding::Up;
    const Formula x = (needsSign ? bounded | (bits & INT32_MIN) : bounded).reinterpreted();
    const Formula whole = (x * ((Bias - unit) << Fraction).reinterpreted()).as(I32, mode, /*saturate=*/true);
    return needsSign ? magnitude(whole) : whole;
  }

  /// 1 where a magnitude beyond the range leaves it, and 0 where it rounds to the greatest number.
  Formula mayOverflow() const {
    if (!isDirected(mode))
      return 1;
    const Formula isNotFinite = maskAbove(size, Infinity - 1) & 1, isNegative = (bits >> 31) & 1;
    if (mode == Rounding::TowardZero)
      return isNotFinite;
    return isNotFinite | (mode == Rounding::Down ? isNegative : 1 - isNegative);
  }

  /// At most the code after the greatest number, which is infinity or NaN.
  Formula limited(Formula code, DType dtype) const {
    const int largest = largestCode(dtype);
    if (!hasNan(dtype))
      return smaller(code, largest);
    return smaller(code, isDirected(mode) ? mayOverflow() + largest : Formula(largest + 1));
  }

  Formula signBit(DType dtype) const { return (bits >> 31) & (1 << (bitsOf(dtype) - 1)); }
  Formula nanMask() const { return maskAbove(size, Infinity); }

  Formula bits, size;
  Rounding mode;
};

Formula encodeFields(const Source &x, DType dtype) {
  const int fractionBits = dtypeInfo(dtype).fractionBits;
  const Formula bounded = smaller(x.size, bitsOfFloat(std::ldexp(2.0, highestExponent(dtype))));
  const Formula binades = larger((bounded >> Fraction) - (Bias + lowestExponent(dtype)), 0);
  // A carry out of the digits raises the exponent, as it should.
  const Formula code =
      x.limited((binades << fractionBits) + x.digits(bounded, binades + leastExponent(dtype)), dtype);
  if (hasInfinity(dtype))
    return code | x.signBit(dtype) | (x.nanMask() & encodeFloat(dtype, NAN));
  const Formula withSign = code | x.signBit(dtype);
  return hasNan(dtype) ? withSign : withSign & (-1 - x.nanMask());
}

Formula encodeScale(const Source &x) {
  const Formula bounded = smaller(x.size, Infinity);
  // 2^-127 is subnormal in f32. This gives it the exponent field 0 and no fraction.
  const Formula position = larger(smaller(bounded, LeastNormal) - LeastNormal + bounded, 0);
  const int nudge = x.mode == Rounding::Up ? LeastNormal - 1 : isDirected(x.mode) ? 0 : LeastNormal / 2;
  return where(isLess(0, x.bits), (position + nudge) >> Fraction, encodeFloat(F8E8M0, NAN));
}

/// Where an exponent lies among those of `HiF8`.
struct Taper {
  explicit Taper(Formula bits)
      : exponent(larger((bits >> Fraction) - Bias, lowestExponent(HiF8))), distance(magnitude(exponent)),
        leadingOne(distance.as(F32).reinterpreted() & Infinity),
        fractionBits(smaller((Bias + 4) - (leadingOne >> Fraction), 3)) {}

  Formula exponent, distance;
  Formula leadingOne; ///< Of the distance, as the bits of an f32.
  Formula fractionBits;
};

Formula powerOfTwo(Formula exponent) { return ((exponent + Bias) << Fraction).reinterpreted(); }

Formula encodeTapered(const Source &x) {
  const int beyond = bitsOfFloat(1.5 * largestFinite(HiF8));
  const Formula bounded = smaller(x.size, beyond);
  const Taper before(bounded);
  const Formula unit = before.exponent - before.fractionBits;
  const Formula rounded = x.digits(bounded, unit).as(F32) * powerOfTwo(unit);

  // A carry may have led into another kind of code.
  const Formula bits = rounded.reinterpreted();
  const Taper taper(bits);
  const Formula leadingOne = taper.leadingOne.reinterpreted().exactlyAs(I32);
  const Formula fraction = ((bits & (LeastNormal - 1)) | bitsOfFloat(1)).reinterpreted() - 1.0;
  const Formula fields =
      ((taper.distance.as(F32) + fraction) * powerOfTwo(taper.fractionBits)).exactlyAs(I32);
  // The sign of the exponent takes the place of its leading 1.
  const Formula hidden = smaller(leadingOne * 8, 16) * clamped(taper.exponent, 0, 1);
  const Formula small = (taper.exponent + (1 - lowestExponent(HiF8))) * smaller(bits, 1);
  const Formula code =
      where(isLess(taper.exponent, -15), small, clamped(leadingOne * 16, 8, 96) + fields - hidden);
  const Formula limited = where(isEqual(bits, beyond), x.limited(code, HiF8), code);
  return where(isLess(Infinity, x.size), encodeFloat(HiF8, NAN),
               limited | (x.signBit(HiF8) * smaller(code, 1)));
}

} // namespace

Formula decode(Formula codes, DType dtype) {
  if (isInteger(dtype))
    return isSigned(dtype) ? codes.as(I16) << 12 >> 12 : codes.as(I16);
  const Formula code = codes.as(I32);
  return dtype == F8E8M0 ? decodeScale(code)
         : dtype == HiF8 ? decodeTapered(code)
                         : decodeFields(code, dtype);
}

Formula encode(Formula x, DType dtype, Rounding mode, bool saturate) {
  if (isInteger(dtype)) {
    Formula whole = x.as(I16, mode, saturate);
    if (saturate)
      whole = clamped(whole, static_cast<int>(lowestInteger(dtype)), static_cast<int>(highestInteger(dtype)));
    return (whole & 15).exactlyAs(U8);
  }
  const Source source(x.as(F32, mode), mode);
  const Formula code = dtype == F8E8M0 ? encodeScale(source)
                       : dtype == HiF8 ? encodeTapered(source)
                                       : encodeFields(source, dtype);
  return code.exactlyAs(U8);
}

} // namespace ptoc::codes
