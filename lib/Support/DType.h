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
  enum class DLPackCode : uint8_t {
    Int = 0,
    UInt = 1,
    Float = 2,
    BFloat = 4,
    Bool = 6,
    E4M3 = 10,
    E5M2 = 12,
    E8M0 = 14,
    E2M1 = 17
  };

  std::string_view name; ///< In source, graph text and modules.
  Kind kind;
  int bits;
  int fractionBits;             ///< Of a float; the most, where that varies.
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

/// Whether back ends hold it as a code in a `u8`, which they decode to compute (docs/narrow-types.md).
constexpr bool isCoded(DType type) { return bitsOf(type) < (isFloat(type) ? 16 : 8); }
/// Whether a kernel's parameter holds two elements in a byte, the first in the low bits.
constexpr bool isPacked(DType type) { return bitsOf(type) == 4; }
/// The bytes of a parameter that has `count` elements.
constexpr int64_t storedBytes(DType type, int64_t count) {
  return isPacked(type) ? (count + 1) / 2 : count * sizeOf(type);
}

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
constexpr int highestExponent(DType type) {
  switch (type) {
  case DType::F8E4M3: return 8;
  case DType::F8E8M0: return 127;
  case DType::HiF8: return 15;
  case DType::F4E2M1: return 2;
  default: return (1 << (bitsOf(type) - precisionOf(type) - 1)) - 1;
  }
}
constexpr int lowestExponent(DType type) {
  switch (type) {
  case DType::F8E8M0: return -127;
  case DType::HiF8: return -22;
  default: return 2 - (1 << (bitsOf(type) - precisionOf(type) - 1));
  }
}
/// The fraction bits of the numbers that have this exponent. Those of `HiF8` taper away from 1.
constexpr int fractionBitsAt(DType type, int exponent) {
  const int distance = exponent < 0 ? -exponent : exponent;
  return dtypeInfo(type).fractionBits -
         (type == DType::HiF8 ? (distance > 3) + (distance > 7) + (distance > 15) : 0);
}
/// The exponent of the least positive number.
constexpr int leastExponent(DType type) {
  return lowestExponent(type) - fractionBitsAt(type, lowestExponent(type));
}
constexpr bool hasNan(DType type) { return isFloat(type) && type != DType::F4E2M1; }
constexpr bool hasInfinity(DType type) {
  return hasNan(type) && type != DType::F8E4M3 && type != DType::F8E8M0;
}
double largestFinite(DType type);

/// Whether each value of `narrow` is exactly a value of `wide`.
constexpr bool holdsAllOf(DType wide, DType narrow) {
  if (precisionOf(wide) < precisionOf(narrow))
    return false;
  if (isCoded(wide) && isFloat(wide))
    return wide == narrow;
  if (isFloat(narrow))
    return isFloat(wide) && highestExponent(wide) >= highestExponent(narrow) &&
           leastExponent(wide) <= leastExponent(narrow);
  return isFloat(wide) || lowestInteger(wide) <= lowestInteger(narrow);
}

/// The type in which reductions and products of `type` work: `F32`, `I32` or `I64`.
constexpr DType workingType(DType type) {
  return isFloat(type) ? DType::F32 : holdsAllOf(DType::I32, type) ? DType::I32 : DType::I64;
}

/// How many elements along the depth of a scaled product share one `F8E8M0` scale.
inline constexpr int64_t ScaleGroup = 32;

constexpr std::string_view nameOf(DType type) { return dtypeInfo(type).name; }
/// The type that has `spelling` in one column of the table.
std::optional<DType> parseDType(std::string_view spelling,
                                std::string_view DTypeInfo::*column = &DTypeInfo::name);

} // namespace ptoc
