#pragma once

#include <bit>
#include <cstdint>

namespace ptoc {

inline float f16ToFloat(uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); }
inline float bf16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

/// Both round to nearest, ties to even.
inline uint16_t floatToF16(float value) { return std::bit_cast<uint16_t>(static_cast<_Float16>(value)); }
inline uint16_t floatToBf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const bool isNan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return static_cast<uint16_t>(isNan ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

} // namespace ptoc
