#include "Interpreter/Rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ptoc::reference {
namespace {

constexpr int DoubleFractionBits = 52, DoubleBias = 1023;

int exponentOf(double x) {
  return static_cast<int>(std::bit_cast<uint64_t>(std::abs(x)) >> DoubleFractionBits) - DoubleBias;
}

/// The distance between neighbouring values of `dtype` around the finite `x`.
double spacingAt(double x, DType dtype) {
  const int exponent = std::max(exponentOf(x), lowestExponent(dtype));
  const int64_t biased = exponent - fractionBitsAt(dtype, exponent) + DoubleBias;
  return std::bit_cast<double>(biased << DoubleFractionBits);
}

bool overflowsToInfinity(double x, Rounding mode) {
  return mode != Rounding::TowardZero && mode != (x > 0 ? Rounding::Down : Rounding::Up);
}

} // namespace

double roundToWhole(double x, Rounding mode) {
  switch (mode) {
  case Rounding::TiesToEven: return std::rint(x);
  case Rounding::TiesAway: return std::round(x);
  case Rounding::Down: return std::floor(x);
  case Rounding::Up: return std::ceil(x);
  case Rounding::TowardZero: return std::trunc(x);
  }
  return x;
}

double roundToFloatType(double x, DType dtype, Rounding mode) {
  if (!std::isfinite(x))
    return x;
  // A scale has no sign and no zero.
  if (dtype == DType::F8E8M0 && x < 0x1p-127)
    return x > 0 ? 0x1p-127 : NAN;
  const double spacing = spacingAt(x, dtype);
  const double rounded = roundToWhole(x / spacing, mode) * spacing;
  if (exponentOf(rounded) < highestExponent(dtype) || std::abs(rounded) <= largestFinite(dtype))
    return rounded;
  return std::copysign(overflowsToInfinity(x, mode) ? HUGE_VAL : largestFinite(dtype), x);
}

double roundToFloatType(int64_t x, DType dtype, Rounding mode) {
  // Bits that a double cannot hold are folded into its last bit, which keeps the next rounding exact.
  const uint64_t magnitude = x < 0 ? -static_cast<uint64_t>(x) : x;
  const int dropped = std::max(0, static_cast<int>(std::bit_width(magnitude)) - DoubleFractionBits - 1);
  const uint64_t kept = magnitude >> dropped;
  const auto sticky = static_cast<double>((kept | (kept << dropped != magnitude)) << dropped);
  const double value = x < 0 ? -sticky : sticky;
  return roundToFloatType(isCoded(dtype) ? roundToFloatType(value, DType::F32, mode) : value, dtype, mode);
}

int64_t toIntegerType(double whole, DType dtype, bool saturate) {
  if (std::isnan(whole) || (std::isinf(whole) && !saturate))
    return 0;
  if (saturate && std::abs(whole) >= 0x1p63)
    return whole < 0 ? lowestInteger(dtype) : highestInteger(dtype);
  const auto lowBits = static_cast<uint64_t>(std::fmod(std::abs(whole), 0x1p64));
  return toIntegerType(static_cast<int64_t>(whole < 0 ? -lowBits : lowBits), dtype, saturate);
}

int64_t toIntegerType(int64_t x, DType dtype, bool saturate) {
  if (saturate)
    return std::clamp(x, lowestInteger(dtype), highestInteger(dtype));
  return wrappedTo(dtype, x);
}

} // namespace ptoc::reference
