#pragma once

#include "Interpreter/Rounding.h"
#include "Support/Elements.h"

#include <cmath>

/// The reference computes floats as `double`, and integers and truth values as `int64_t`.
namespace ptoc::reference {

template <typename Number>
Number load(DType dtype, const std::byte *at);

template <>
inline double load(DType dtype, const std::byte *at) {
  return loadFloat(at, dtype);
}

template <>
inline int64_t load(DType dtype, const std::byte *at) {
  return loadInteger(at, dtype);
}

/// Rounds to f32, in which the narrower types compute, and then to `dtype`.
inline void store(DType dtype, std::byte *at, double value) {
  const auto single = static_cast<float>(value);
  if (dtype == DType::F32)
    return storeAs(at, single);
  storeFloat(at, dtype, static_cast<float>(roundToFloatType(double{single}, dtype, nearestIn(dtype))));
}

inline void store(DType dtype, std::byte *at, int64_t value) { storeInteger(at, dtype, value); }

/// Calls `compute` with a zero of the type in which elements of `dtype` are computed.
template <typename Compute>
auto withNumberType(DType dtype, Compute &&compute) {
  return isFloat(dtype) ? compute(double{}) : compute(int64_t{});
}

/// The order of `maximum` and `minimum`, in which -0 is below +0.
inline bool isBelow(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }
inline double maximum(double a, double b) { return std::isnan(b) || isBelow(a, b) ? b : a; }
inline double minimum(double a, double b) { return std::isnan(b) || isBelow(b, a) ? b : a; }
inline int64_t maximum(int64_t a, int64_t b) { return a < b ? b : a; }
inline int64_t minimum(int64_t a, int64_t b) { return b < a ? b : a; }

// Integers wrap.
inline double add(double a, double b) { return a + b; }
inline double multiply(double a, double b) { return a * b; }
inline int64_t add(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }
inline int64_t multiply(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

/// Replaces the element at `out` with that at `in`, or adds that to it.
inline void putElement(DType dtype, std::byte *out, const std::byte *in, bool adds) {
  if (!adds)
    std::memcpy(out, in, sizeOf(dtype));
  else
    withNumberType(dtype, [&]<typename Number>(Number) {
      store(dtype, out, add(load<Number>(dtype, out), load<Number>(dtype, in)));
    });
}

} // namespace ptoc::reference
