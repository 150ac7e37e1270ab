#include "IR/Functions.h"

#include <cmath>

namespace ptoc {

std::optional<double> evaluateFunction(OpKind kind, double x) {
  using enum OpKind;
  switch (kind) {
  case Exp: return std::exp(x);
  case Exp2: return std::exp2(x);
  case Expm1: return std::expm1(x);
  case Log: return std::log(x);
  case Log2: return std::log2(x);
  case Log1p: return std::log1p(x);
  case Sqrt: return std::sqrt(x);
  case Rsqrt: return 1 / std::sqrt(x);
  case Sin: return std::sin(x);
  case Cos: return std::cos(x);
  case Tanh: return std::tanh(x);
  case Erf: return std::erf(x);
  case Floor: return std::floor(x);
  case Ceil: return std::ceil(x);
  case Trunc: return std::trunc(x);
  case Round: return std::nearbyint(x);
  default: return std::nullopt;
  }
}

} // namespace ptoc
