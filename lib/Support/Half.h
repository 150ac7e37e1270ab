#pragma once

#include <bit>
#include <cstdint>

namespace ptoc {

#ifdef __aarch64__
using Half = __fp16; // There, g++ has no _Float16 before version 13.
#else
using Half = _Float16;
#endif

inline float f16ToFloat(uint16_t bits) { return static_cast<float>(std::bit_cast<Half>(bits)); }
inline float bf16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

/// Both round to nearest, ties to even.
inline uint16_t floatToF16(float value) { return std::bit_cast<uint16_t>(static_cast<Half>(value)); }
inline uint16_t floatToBf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const bool isNan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return static_cast<uint16_t>(isNan ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

} // namespace ptoc
