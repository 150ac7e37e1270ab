#pragma once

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
  const auto bits = loadAs<uint16_t>(element);
  return dtype == DType::F16 ? f16ToFloat(bits) : bf16ToFloat(bits);
}

inline void storeFloat(std::byte *element, DType dtype, float value) {
  if (dtype == DType::F32)
    storeAs(element, value);
  else
    storeAs(element, dtype == DType::F16 ? floatToF16(value) : floatToBf16(value));
}

inline int64_t loadInteger(const std::byte *element, DType dtype) {
  switch (dtype) {
  case DType::I8: return loadAs<int8_t>(element);
  case DType::U8: return loadAs<uint8_t>(element);
  case DType::I16: return loadAs<int16_t>(element);
  case DType::I32: return loadAs<int32_t>(element);
  case DType::Bool: return loadAs<uint8_t>(element) != 0;
  default: return loadAs<int64_t>(element);
  }
}

} // namespace ptoc
