#include "Support/Codes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace ptoc {
namespace {

constexpr uint8_t TaperedNan = 0x80, TaperedInfinity = 0x6F, ScaleNan = 0xFF;

constexpr int signBitOf(DType type) { return 1 << (bitsOf(type) - 1); }

/// A prefix of 11, 10, 01, 001 or 0001 announces an exponent of 4, 3, 2, 1 or 0 bits: its sign, then its
/// magnitude without the leading 1. The rest is the fraction. After 0000 comes a small power of two.
float taperedMagnitude(int code) {
  if (code == TaperedInfinity)
    return INFINITY;
  if (code < 8)
    return code == 0 ? 0 : std::ldexp(1.0F, code - 1 + lowestExponent(DType::HiF8));
  const int exponentBits = code >= 32 ? code / 32 + 1 : code / 16,
            fractionBits = std::min(3, 5 - exponentBits);
  const int field = code >> fractionBits & ((1 << exponentBits) - 1), leadingOne = 1 << exponentBits >> 1;
  const int exponent = field & leadingOne ? -field : field + leadingOne;
  const int unit = 1 << fractionBits;
  return std::ldexp(static_cast<float>(unit + code % unit), exponent - fractionBits);
}

float magnitudeOf(DType type, int code) {
  if (type == DType::HiF8)
    return taperedMagnitude(code);
  const int fractionBits = dtypeInfo(type).fractionBits, unit = 1 << fractionBits;
  const int field = code / unit, fraction = code % unit;
  const float value = std::ldexp(static_cast<float>(field ? unit + fraction : fraction),
                                 std::max(field - 1, 0) + leastExponent(type));
  if (value <= largestFinite(type))
    return value;
  return hasInfinity(type) && fraction == 0 ? INFINITY : NAN;
}

/// Of a number that the type holds.
int codeOfMagnitude(DType type, double magnitude) {
  if (magnitude == 0)
    return 0;
  const int exponent = std::max(std::ilogb(magnitude), lowestExponent(type));
  const int fractionBits = fractionBitsAt(type, exponent);
  const auto digits = static_cast<int>(std::ldexp(magnitude, fractionBits - exponent));
  if (type != DType::HiF8)
    return ((exponent - lowestExponent(type)) << fractionBits) + digits;
  if (fractionBits == 0)
    return exponent - lowestExponent(type) + 1;
  constexpr std::array Prefixes = {0x08, 0x10, 0x20, 0x40, 0x60};
  const auto distance = static_cast<unsigned>(std::abs(exponent));
  const auto field = static_cast<int>(exponent < 0 ? distance : distance - std::bit_floor(distance));
  return Prefixes[std::bit_width(distance)] + ((field - 1) << fractionBits) + digits;
}

double nearestMagnitude(DType type, double magnitude) {
  if (magnitude == 0 || std::isinf(magnitude))
    return magnitude;
  const int exponent = std::max(std::ilogb(magnitude), lowestExponent(type));
  const int shift = fractionBitsAt(type, exponent) - exponent;
  const double scaled = std::ldexp(magnitude, shift);
  return std::ldexp(type == DType::HiF8 ? std::round(scaled) : std::rint(scaled), -shift);
}

uint8_t encodeScale(float value) {
  if (!(value > 0))
    return ScaleNan;
  const double rounded = nearestMagnitude(DType::F8E8M0, std::max(value, 0x1p-127F));
  return rounded > largestFinite(DType::F8E8M0) ? ScaleNan
                                                : std::ilogb(rounded) - lowestExponent(DType::F8E8M0);
}

} // namespace

float decodeFloat(DType type, uint8_t code) {
  if (type == DType::F8E8M0)
    return code == ScaleNan ? NAN : std::ldexp(1.0F, code + lowestExponent(type));
  if (type == DType::HiF8 && code == TaperedNan)
    return NAN;
  const float magnitude = magnitudeOf(type, code & (signBitOf(type) - 1));
  return code & signBitOf(type) ? -magnitude : magnitude;
}

uint8_t encodeFloat(DType type, float value) {
  if (type == DType::F8E8M0)
    return encodeScale(value);
  const int sign = std::signbit(value) ? signBitOf(type) : 0;
  if (std::isnan(value))
    return type == DType::HiF8 ? TaperedNan : !hasNan(type) ? 0 : sign | (hasInfinity(type) ? 0x7E : 0x7F);
  const double rounded = nearestMagnitude(type, std::abs(value)), largest = largestFinite(type);
  const int code = codeOfMagnitude(type, std::min(rounded, largest)) + (rounded > largest && hasNan(type));
  return static_cast<uint8_t>(type == DType::HiF8 && code == 0 ? 0 : sign | code);
}

void packCodes(std::span<const std::byte> codes, std::byte *pairs) {
  for (size_t i = 0; i < codes.size(); i += 2)
    pairs[i / 2] = (codes[i] & std::byte{15}) | (i + 1 < codes.size() ? codes[i + 1] << 4 : std::byte{0});
}

void unpackCodes(const std::byte *pairs, std::span<std::byte> codes) {
  for (size_t i = 0; i < codes.size(); ++i)
    codes[i] = pairs[i / 2] >> (i % 2 * 4) & std::byte{15};
}

} // namespace ptoc
