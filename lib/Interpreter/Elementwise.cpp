#include "IR/Functions.h"
#include "Interpreter/Element.h"
#include "Interpreter/Operations.h"
#include "Support/Error.h"

#include <cmath>

namespace ptoc::reference {
namespace {

/// The sign is the divisor's, as in Python.
double flooredRemainder(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0)
    return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

double flooredQuotient(double a, double b) {
  if (b == 0)
    return a / b;
  const double rest = std::fmod(a, b);
  const double quotient = std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
  return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

int64_t flooredQuotient(int64_t a, int64_t b) {
  if (b == 0 || b == -1)
    return multiply(a, b);
  const std::lldiv_t parts = std::lldiv(a, b);
  return parts.rem != 0 && (parts.rem < 0) != (b < 0) ? parts.quot - 1 : parts.quot;
}

int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0)
    return base != 1 && base != -1 ? 0 : exponent % 2 ? base : 1;
  int64_t result = 1;
  for (; exponent; exponent /= 2, base = multiply(base, base))
    if (exponent % 2)
      result = multiply(result, base);
  return result;
}

[[noreturn]] void wrongType() {
  throw Error(ErrorCode::InvalidGraph, "it has no meaning for this element type");
}

// Unary operations ignore `b`.
double compute(OpKind kind, DType, double a, double b) {
  using enum OpKind;
  switch (kind) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case Div: return a / b;
  case FloorDiv: return flooredQuotient(a, b);
  case Remainder: return flooredRemainder(a, b);
  case Maximum: return maximum(a, b);
  case Minimum: return minimum(a, b);
  case Pow: return std::pow(a, b);
  case Neg: return -a;
  case Abs: return std::abs(a);
  default: break;
  }
  if (const std::optional<double> value = evaluateFunction(kind, a))
    return *value;
  wrongType();
}

int64_t compute(OpKind kind, DType dtype, int64_t a, int64_t b) {
  using enum OpKind;
  const bool shiftsAllOut = b < 0 || b >= bitsOf(dtype);
  switch (kind) {
  case Add: return add(a, b);
  case Sub: return add(a, multiply(b, -1));
  case Mul: return multiply(a, b);
  case FloorDiv: return flooredQuotient(a, b);
  case Remainder: return b == 0 ? 0 : add(a, multiply(multiply(flooredQuotient(a, b), b), -1));
  case Maximum: return maximum(a, b);
  case Minimum: return minimum(a, b);
  case Pow: return power(a, b);
  case Neg: return multiply(a, -1);
  case Abs: return a < 0 ? multiply(a, -1) : a;
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  case Not: return dtype == DType::Bool ? !a : ~a;
  case ShiftLeft: return shiftsAllOut ? 0 : a << b;
  case ShiftRight: return a >> (shiftsAllOut ? 63 : b);
  default: wrongType();
  }
}

template <typename Number>
int64_t compare(OpKind kind, Number a, Number b) {
  switch (kind) {
  case OpKind::Eq: return a == b;
  case OpKind::Ne: return a != b;
  case OpKind::Lt: return a < b;
  case OpKind::Le: return a <= b;
  default: wrongType();
  }
}

Tensor where(const Tensor &condition, const Tensor &a, const Tensor &b, const Layout &result) {
  Tensor y = Tensor::allocate(result);
  const auto choose = [&](std::byte *out, const std::byte *truth, const std::byte *yes, const std::byte *no) {
    std::memcpy(out, load<int64_t>(DType::Bool, truth) ? yes : no, sizeOf(y.dtype));
  };
  forEachElement(choose, y, condition.stretched(y.valid), a.stretched(y.valid), b.stretched(y.valid));
  return y;
}

template <typename Number>
Tensor repeat(Number value, const Layout &result) {
  const Extents ones(result.rank(), 1);
  const Tensor one = Tensor::allocate({result.dtype, ones, ones});
  store(one.dtype, one.data, value);
  return broadcast(one, result);
}

} // namespace

Tensor elementwise(OpKind kind, llvm::ArrayRef<const Tensor *> operands, const Layout &result) {
  if (kind == OpKind::Where)
    return where(*operands[0], *operands[1], *operands[2], result);
  Tensor y = Tensor::allocate(result);
  const DType dtype = operands.front()->dtype;
  const bool compares = infoOf(kind).has(trait::Compares);
  withNumberType(dtype, [&]<typename Number>(Number) {
    const auto apply = [&](std::byte *out, const std::byte *left, const std::byte *right) {
      const auto a = load<Number>(dtype, left), b = load<Number>(dtype, right);
      if (compares)
        store(y.dtype, out, compare(kind, a, b));
      else
        store(y.dtype, out, compute(kind, dtype, a, b));
    };
    forEachElement(apply, y, operands.front()->stretched(y.valid), operands.back()->stretched(y.valid));
  });
  return y;
}

Tensor cast(const Tensor &x, Rounding mode, bool saturate, const Layout &result) {
  Tensor y = Tensor::allocate(result);
  withNumberType(x.dtype, [&]<typename Number>(Number) {
    const auto convert = [&](std::byte *out, const std::byte *in) {
      const auto value = load<Number>(x.dtype, in);
      if (y.dtype == DType::Bool)
        store(y.dtype, out, int64_t{value != 0});
      else if (isFloat(y.dtype))
        store(y.dtype, out, roundToFloatType(value, y.dtype, mode));
      else if constexpr (std::floating_point<Number>)
        store(y.dtype, out, toIntegerType(roundToWhole(value, mode), y.dtype, saturate));
      else
        store(y.dtype, out, toIntegerType(value, y.dtype, saturate));
    };
    forEachElement(convert, y, x.stretched(y.valid));
  });
  return y;
}

Tensor reinterpret(const Tensor &x, const Layout &result) {
  Tensor y = Tensor::allocate(result);
  forEachElement([&](std::byte *out, const std::byte *in) { std::memcpy(out, in, sizeOf(y.dtype)); }, y,
                 x.stretched(y.valid));
  return y;
}

Tensor full(double value, const Layout &result) { return repeat(value, result); }
Tensor full(int64_t value, const Layout &result) { return repeat(value, result); }

Tensor iota(size_t axis, int64_t start, const Layout &result) {
  Extents extent(result.rank(), 1);
  extent[axis] = result.valid[axis];
  const Tensor line = Tensor::allocate({result.dtype, extent, extent});
  for (int64_t i = 0; i < extent[axis]; ++i)
    store(line.dtype, line.data + i * line.strides[axis], add(start, i));
  return broadcast(line, result);
}

} // namespace ptoc::reference
