#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ptoc {

/// An element type: a row of DTypes.def.
enum class DType : uint8_t {
#define PTOC_DTYPE(Enumerator, ...) Enumerator,
#include "Support/DTypes.def"
};

inline constexpr DType AllDTypes[] = {
#define PTOC_DTYPE(Enumerator, ...) DType::Enumerator,
#include "Support/DTypes.def"
};

inline constexpr int MaxRank = 6;

struct DTypeInfo {
  /// A `Bool` is one byte that holds 0 or 1.
  enum class Kind : uint8_t { Float, Signed, Unsigned, Bool };
  /// The values are those of DLPack's `DLDataTypeCode`.
  enum class DLPackCode : uint8_t { Int = 0, UInt = 1, Float = 2, BFloat = 4, Bool = 6 };

  std::string_view name; ///< In source, graph text and modules.
  Kind kind;
  int bits;
  int fractionBits;             ///< Of a float. The other bits are its sign and its exponent.
  std::string_view libraryName; ///< In NumPy and PyTorch.
  std::string_view npyCode;     ///< In the header of an .npy file, after the byte order.
  std::string_view safetensorsName;
  DLPackCode dlpackCode;
  std::string_view cType; ///< What holds its bits in the host's C.
  std::string_view ascendType;
};

inline constexpr DTypeInfo DTypeTable[] = {
#define PTOC_DTYPE(Enumerator, name, kind, bits, fraction, library, npy, safetensors, dlpack, c, ascend)     \
  {name,        DTypeInfo::Kind::kind,         bits, fraction, library, npy,                                 \
   safetensors, DTypeInfo::DLPackCode::dlpack, c,    ascend},
#include "Support/DTypes.def"
};

constexpr const DTypeInfo &dtypeInfo(DType type) { return DTypeTable[static_cast<int>(type)]; }

constexpr bool isFloat(DType type) { return dtypeInfo(type).kind == DTypeInfo::Kind::Float; }
constexpr bool isSigned(DType type) { return dtypeInfo(type).kind == DTypeInfo::Kind::Signed; }
constexpr bool isUnsigned(DType type) { return dtypeInfo(type).kind == DTypeInfo::Kind::Unsigned; }
constexpr bool isInteger(DType type) { return isSigned(type) || isUnsigned(type); }

constexpr int bitsOf(DType type) { return dtypeInfo(type).bits; }
/// The bytes that hold one element on its own.
constexpr int64_t sizeOf(DType type) { return (bitsOf(type) + 7) / 8; }

/// The range of an integer type or `Bool`.
constexpr int64_t highestInteger(DType type) {
  return isInteger(type) ? static_cast<int64_t>(UINT64_MAX >> (64 - bitsOf(type) + isSigned(type))) : 1;
}
constexpr int64_t lowestInteger(DType type) { return isSigned(type) ? -highestInteger(type) - 1 : 0; }

/// The value of an integer type that has the low bits of `word`.
constexpr int64_t wrappedTo(DType type, int64_t word) {
  const int unused = 64 - bitsOf(type);
  return isSigned(type) ? word << unused >> unused : word & highestInteger(type);
}

/// The binary digits of the values, without the sign. Every whole number with no more digits is exact.
constexpr int precisionOf(DType type) {
  return isFloat(type)     ? dtypeInfo(type).fractionBits + 1
         : isInteger(type) ? bitsOf(type) - isSigned(type)
                           : 1;
}
/// The exponents of the greatest and the least normal number of a float type.
constexpr int highestExponent(DType type) { return (1 << (bitsOf(type) - precisionOf(type) - 1)) - 1; }
constexpr int lowestExponent(DType type) { return 1 - highestExponent(type); }
double largestFinite(DType type);

/// Whether each value of `narrow` is exactly a value of `wide`.
constexpr bool holdsAllOf(DType wide, DType narrow) {
  if (precisionOf(wide) < precisionOf(narrow))
    return false;
  if (isFloat(narrow))
    return isFloat(wide) && highestExponent(wide) >= highestExponent(narrow);
  return isFloat(wide) || lowestInteger(wide) <= lowestInteger(narrow);
}

/// The type in which reductions and products of `type` work: `F32`, `I32` or `I64`.
constexpr DType workingType(DType type) {
  return isFloat(type) ? DType::F32 : holdsAllOf(DType::I32, type) ? DType::I32 : DType::I64;
}

constexpr std::string_view nameOf(DType type) { return dtypeInfo(type).name; }
/// The type that has `spelling` in one column of the table.
std::optional<DType> parseDType(std::string_view spelling,
                                std::string_view DTypeInfo::*column = &DTypeInfo::name);

} // namespace ptoc
