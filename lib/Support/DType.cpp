#include "Support/DType.h"

namespace ptoc {

int64_t highestInteger(DType type) {
  if (type == DType::Bool)
    return 1;
  return type == DType::U8 ? UINT8_MAX : INT64_MAX >> (64 - 8 * sizeOf(type));
}

int64_t lowestInteger(DType type) {
  return type == DType::Bool || type == DType::U8 ? 0 : -highestInteger(type) - 1;
}

std::string_view nameOf(DType type) {
  constexpr std::string_view Names[] = {"f32", "f16", "bf16", "i8", "u8", "i16", "i32", "i64", "bool"};
  return Names[static_cast<int>(type)];
}

std::optional<DType> parseDType(std::string_view name) {
  for (DType type : AllDTypes)
    if (nameOf(type) == name)
      return type;
  return std::nullopt;
}

} // namespace ptoc
