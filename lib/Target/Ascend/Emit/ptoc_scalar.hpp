// Arithmetic on a core's scalar unit, which has no C library. Define AICORE first.
#pragma once

#include <cstdint>

namespace ptoc_kernel {

// Division floors, and gives 0 for a divisor of 0.
AICORE inline int64_t floorDiv(int64_t a, int64_t b) {
  return b == 0 || b == -1 ? a * b : a / b - (a % b != 0 && (a ^ b) < 0);
}
AICORE inline int64_t floorMod(int64_t a, int64_t b) { return b == 0 ? 0 : a - floorDiv(a, b) * b; }
AICORE inline int64_t minInt(int64_t a, int64_t b) { return b < a ? b : a; }
AICORE inline int64_t maxInt(int64_t a, int64_t b) { return b > a ? b : a; }
AICORE inline int64_t shiftLeft(uint64_t a, uint64_t count) { return count < 64 ? a << count : 0; }
AICORE inline int64_t shiftRight(int64_t a, uint64_t count) { return a >> (count < 64 ? count : 63); }
AICORE inline int64_t bitWidth(int64_t a) { return a > 0 ? 64 - __builtin_clzll(a) : 0; }
// -0 is below +0.
AICORE inline float minFloat(float a, float b) {
  return b < a || b != b || (a == b && __builtin_bit_cast(int32_t, b) < 0) ? b : a;
}
AICORE inline float maxFloat(float a, float b) { return -minFloat(-a, -b); }

AICORE inline float floorFloat(float x) {
  if (!(x > -0x1p23F && x < 0x1p23F) || x == 0)
    return x;
  const auto truncated = static_cast<float>(static_cast<int32_t>(x));
  return truncated > x ? truncated - 1 : truncated;
}

/// Rounded to nearest, as IEEE 754 asks.
AICORE inline float sqrtFloat(float x) {
  constexpr uint32_t HiddenBit = 1U << 23, Infinity = 0x7F800000, Nan = 0x7FC00000;
  const uint32_t bits = __builtin_bit_cast(uint32_t, x);
  if (bits << 1 == 0 || bits == Infinity)
    return x;
  if (bits > Infinity)
    return __builtin_bit_cast(float, Nan);

  int exponent = bits < HiddenBit ? 1 : static_cast<int>(bits >> 23);
  uint64_t rest = bits < HiddenBit ? bits : bits % HiddenBit + HiddenBit;
  for (; rest < HiddenBit; rest *= 2)
    --exponent;
  // The power of two that is left over must be even, and the root must have 24 bits.
  rest <<= exponent % 2 == 0 ? 24 : 23;
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{1} << 46; bit != 0; bit /= 4) {
    const bool fits = rest >= root + bit;
    rest -= fits ? root + bit : 0;
    root = root / 2 + (fits ? bit : 0);
  }
  // The root's top bit adds one to the exponent.
  const auto scale = static_cast<uint32_t>((exponent + 125) / 2) << 23;
  return __builtin_bit_cast(float, scale + static_cast<uint32_t>(root) + (rest > root ? 1U : 0U));
}

} // namespace ptoc_kernel
