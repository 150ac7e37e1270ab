#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ptoc {

/// Scalar arithmetic on 64-bit words. A float is an f32, held as its bits; a truth value is 0 or 1.
/// Every operation is total, so any may be hoisted: integers wrap, and division by zero gives 0.
enum class ScalarOp : uint8_t {
  // clang-format off
  Add, Sub, Mul, FloorDiv, Mod, Min, Max, Less, Equal, And, Or, Xor, ShiftLeft, ShiftRight,
  BitWidth, // Unary: the bits needed to write a positive number, else 0.
  ToFloat,  // Unary.
  FloatAdd, FloatSub, FloatMul, FloatDiv, FloatMin, FloatMax,
  FloatSqrt, FloatFloor, // Unary.
  FloatLess, FloatEqual,
  // clang-format on
};

constexpr bool isUnary(ScalarOp op) {
  using enum ScalarOp;
  return op == BitWidth || op == ToFloat || op == FloatSqrt || op == FloatFloor;
}
constexpr bool takesFloats(ScalarOp op) { return op >= ScalarOp::FloatAdd; }
constexpr bool givesFloat(ScalarOp op) { return op >= ScalarOp::ToFloat && op <= ScalarOp::FloatFloor; }

/// The spelling in graph text and in modules.
std::string_view nameOf(ScalarOp op);
std::optional<ScalarOp> parseScalarOp(std::string_view name);

inline int64_t floatToWord(float value) { return std::bit_cast<uint32_t>(value); }
inline float wordToFloat(int64_t word) { return std::bit_cast<float>(static_cast<uint32_t>(word)); }

/// As in IEEE 754, these two pass NaN on, and take -0 to be below +0. They have no branch, so they vectorise.
inline float floatMinimum(float a, float b) {
  const uint32_t signOfB = std::bit_cast<uint32_t>(b) & 0x80000000;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(b < a || std::isnan(b) ? b : a) | signOfB);
}
inline float floatMaximum(float a, float b) { return -floatMinimum(-a, -b); }

constexpr int64_t floorDiv(int64_t a, int64_t b) {
  if (b == 0 || b == -1)
    return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
constexpr int64_t floorMod(int64_t a, int64_t b) {
  if (b == 0 || b == -1)
    return 0;
  return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}
/// For positive `b`.
constexpr int64_t ceilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0); }
constexpr int64_t roundUp(int64_t a, int64_t multiple) { return ceilDiv(a, multiple) * multiple; }

/// Unary operations ignore `b`.
inline int64_t applyScalar(ScalarOp op, int64_t a, int64_t b) {
  using enum ScalarOp;
  const auto ua = static_cast<uint64_t>(a), ub = static_cast<uint64_t>(b);
  const float x = wordToFloat(a), y = wordToFloat(b);
  switch (op) {
  case Add: return static_cast<int64_t>(ua + ub);
  case Sub: return static_cast<int64_t>(ua - ub);
  case Mul: return static_cast<int64_t>(ua * ub);
  case FloorDiv: return floorDiv(a, b);
  case Mod: return floorMod(a, b);
  case Min: return std::min(a, b);
  case Max: return std::max(a, b);
  case Less: return a < b;
  case Equal: return a == b;
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  case ShiftLeft: return ub < 64 ? static_cast<int64_t>(ua << ub) : 0;
  case ShiftRight: return a >> std::min<uint64_t>(ub, 63);
  case BitWidth: return a > 0 ? static_cast<int64_t>(std::bit_width(ua)) : 0;
  case ToFloat: return floatToWord(static_cast<float>(a));
  case FloatAdd: return floatToWord(x + y);
  case FloatSub: return floatToWord(x - y);
  case FloatMul: return floatToWord(x * y);
  case FloatDiv: return floatToWord(x / y);
  case FloatMin: return floatToWord(floatMinimum(x, y));
  case FloatMax: return floatToWord(floatMaximum(x, y));
  case FloatSqrt: return floatToWord(std::sqrt(x));
  case FloatFloor: return floatToWord(std::floor(x));
  case FloatLess: return x < y;
  case FloatEqual: return x == y;
  }
  return 0;
}

} // namespace ptoc
