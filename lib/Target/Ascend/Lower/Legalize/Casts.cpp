// Every conversion as a chain of those that the device has, with one rounding in all.
#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {
namespace {

using enum DType;

Expr direct(Expr x, DType to, Rounding mode = Rounding::TiesToEven, bool saturate = false) {
  Expander &in = *x.owner;
  return in.wrap(in.builder.cast(in.materialize(x, x.type()).value, to, mode, saturate));
}

/// The f32 next to an integer whose last bit is set if it is inexact, so that a second rounding is right.
Expr roundToOdd(Expr x) {
  const Expr bits = reinterpret(direct(x, F32, Rounding::TowardZero), I32);
  const Expr below = direct(x, F32, Rounding::Down), exact = isEqual(below, direct(x, F32, Rounding::Up));
  return reinterpret(where(exact, bits, bits | 1), F32);
}

Expr toFloatType(Expr x, DType to, Rounding mode) {
  if (isa::canConvert(x.dtype(), to))
    return direct(x, to, mode);
  if (sizeOf(x.dtype()) == 1)
    return convert(direct(x, F16), to);
  // An integer that f32 cannot hold is beyond f16, and two roundings in one direction are one.
  const bool roundsTwice =
      to == BF16 && sizeOf(x.dtype()) >= 4 && (mode == Rounding::TiesToEven || mode == Rounding::TiesAway);
  return direct(roundsTwice ? roundToOdd(x) : direct(x, F32, mode), to, mode);
}

/// An f32 in the range of a signed `bits`-bit integer that has the same low bits; NaN for an infinity.
Expr wrapped(Expr x, int bits) {
  const double modulus = std::ldexp(1.0, bits);
  const Expr rest = x - nearestWhole(x * (1 / modulus)) * modulus;
  return where(compute(OpKind::Ne, {rest, modulus / 2}), rest, -modulus / 2);
}

Expr floatToInteger(Expr x, DType to, Rounding mode, bool saturate) {
  if (saturate && isa::canConvert(x.dtype(), to))
    return direct(x, to, mode, true);
  x = convert(x, F32);
  if (saturate)
    return sizeOf(to) == 1 ? convert(direct(x, I16, mode, true), to, mode, true) : direct(x, to, mode, true);
  const DType wide = to == I64 ? I64 : I32;
  return convert(direct(wrapped(x, 8 * static_cast<int>(sizeOf(wide))), wide, mode, true), to);
}

Expr betweenIntegers(Expr x, DType to, bool saturate) {
  const DType from = x.dtype();
  if (isa::canConvert(from, to))
    return direct(x, to, Rounding::TiesToEven, saturate);
  if (from == I64 || to == I64)
    return convert(convert(x, I32, Rounding::TiesToEven, saturate), to, Rounding::TiesToEven, saturate);
  if (sizeOf(to) > sizeOf(from))
    return direct(direct(x, from == I16 ? F32 : F16), to, Rounding::TiesToEven, true);
  // What is left ends in a byte, which only f16 converts to.
  x = convert(x, I16, Rounding::TiesToEven, saturate);
  if (!saturate)
    x = to == U8 ? x & 0xFF : x << 8 >> 8;
  return direct(direct(x, F16), to, Rounding::TiesToEven, true);
}

} // namespace

Expr convert(Expr x, DType dtype, Rounding mode, bool saturate) {
  Expander &in = *x.owner;
  if (x.dtype() == dtype)
    return x;
  if (const std::optional<Sym> known = constantIn(x.value); known && holdsAllOf(dtype, x.dtype()))
    return in.wrap(in.builder.full(*known, x.type().withDType(dtype)));
  if (dtype == Bool)
    return compute(OpKind::Ne, {x, 0});
  if (in.hasMask(x) && isa::infoOf(isa::Opcode::SelectS).accepts(dtype))
    return where(x, in.splat(1, dtype), 0);
  if (isFloat(dtype))
    return toFloatType(x, dtype, mode);
  return isFloat(x.dtype()) ? floatToInteger(x, dtype, mode, saturate) : betweenIntegers(x, dtype, saturate);
}

} // namespace ptoc::ascend
