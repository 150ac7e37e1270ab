#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ptoc {

/// An element type. A `Bool` is one byte that holds 0 or 1.
enum class DType : uint8_t { F32, F16, BF16, I8, U8, I16, I32, I64, Bool };

inline constexpr DType AllDTypes[] = {DType::F32, DType::F16, DType::BF16, DType::I8,  DType::U8,
                                      DType::I16, DType::I32, DType::I64,  DType::Bool};
inline constexpr int MaxRank = 6;

constexpr bool isFloat(DType type) { return type <= DType::BF16; }
constexpr bool isInteger(DType type) { return !isFloat(type) && type != DType::Bool; }

constexpr int64_t sizeOf(DType type) {
  constexpr int64_t Sizes[] = {4, 2, 2, 1, 1, 2, 4, 8, 1};
  return Sizes[static_cast<int>(type)];
}

/// The range of an integer type or `Bool`.
int64_t lowestInteger(DType type);
int64_t highestInteger(DType type);

/// The spelling in `.pto` source.
std::string_view nameOf(DType type);
std::optional<DType> parseDType(std::string_view name);

} // namespace ptoc
