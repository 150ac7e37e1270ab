#pragma once

// The bits of the coded types.

#include "Support/DType.h"

#include <cstddef>
#include <span>

namespace ptoc {

float decodeFloat(DType type, uint8_t code);
/// The nearest. Beyond the range it gives infinity, else NaN, else the greatest number, as the type allows.
uint8_t encodeFloat(DType type, float value);

/// From one code in each byte to two, the first in the low bits. An odd code out is followed by 0.
void packCodes(std::span<const std::byte> codes, std::byte *pairs);
void unpackCodes(const std::byte *pairs, std::span<std::byte> codes);

} // namespace ptoc
