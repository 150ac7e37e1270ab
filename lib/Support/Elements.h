#pragma once

#include "Support/Codes.h"
#include "Support/DType.h"
#include "Support/Half.h"

#include <cstddef>
#include <cstring>

namespace ptoc {

template <typename T>
T loadAs(const std::byte *element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <typename T>
void storeAs(std::byte *element, T value) {
  std::memcpy(element, &value, sizeof value);
}

inline float loadFloat(const std::byte *element, DType dtype) {
  if (dtype == DType::F32)
    return loadAs<float>(element);
  if (isCoded(dtype))
    return decodeFloat(dtype, loadAs<uint8_t>(element));
  const auto bits = loadAs<uint16_t>(element);
  return dtype == DType::F16 ? f16ToFloat(bits) : bf16ToFloat(bits);
}

inline void storeFloat(std::byte *element, DType dtype, float value) {
  if (dtype == DType::F32)
    storeAs(element, value);
  else if (isCoded(dtype))
    storeAs(element, encodeFloat(dtype, value));
  else
    storeAs(element, dtype == DType::F16 ? floatToF16(value) : floatToBf16(value));
}

/// Of an integer type or `Bool`.
inline int64_t loadInteger(const std::byte *element, DType dtype) {
  const int64_t size = sizeOf(dtype);
  const int64_t word = size == 1   ? loadAs<int8_t>(element)
                       : size == 2 ? loadAs<int16_t>(element)
                       : size == 4 ? loadAs<int32_t>(element)
                                   : loadAs<int64_t>(element);
  return dtype == DType::Bool ? word != 0 : wrappedTo(dtype, word);
}

/// Keeps the low bits, or as `Bool` whether the value is not 0.
inline void storeInteger(std::byte *element, DType dtype, int64_t value) {
  const int64_t size = sizeOf(dtype);
  if (size == 1)
    storeAs(element, static_cast<uint8_t>(dtype == DType::Bool ? value != 0
                                          : isPacked(dtype)    ? value & 15
                                                               : value));
  else if (size == 2)
    storeAs(element, static_cast<uint16_t>(value));
  else if (size == 4)
    storeAs(element, static_cast<uint32_t>(value));
  else
    storeAs(element, value);
}

} // namespace ptoc
