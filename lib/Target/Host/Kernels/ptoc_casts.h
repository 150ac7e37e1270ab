// Rounding to element types, and the steps that casts are made of.
#pragma once

#include "ptoc_arithmetic.h"

enum rounding { MODE_rint, MODE_round, MODE_floor, MODE_ceil, MODE_trunc };

// Whether a directed mode takes a number of this sign away from zero.
INLINE vb rounds_away(vb is_negative, enum rounding mode) {
  return mode == MODE_floor ? is_negative : mode == MODE_ceil ? ~is_negative : splat_i(0);
}

INLINE vf integral(vf x, enum rounding mode) {
  switch (mode) {
  case MODE_rint: return round_f(x);
  case MODE_round: return trunc_f(x + with_sign_of(x, splat_f(0x1.fffffep-2f)));
  case MODE_floor: return floor_f(x);
  case MODE_ceil: return ceil_f(x);
  default: return trunc_f(x);
  }
}

INLINE vf to_bf16(vf x, enum rounding mode) {
  const vi bits = (vi)x;
  const vi bias = mode == MODE_rint    ? 0x7fff + (bits >> 16 & 1)
                  : mode == MODE_round ? splat_i(0x8000)
                                       : rounds_away(bits < 0, mode) & 0xffff;
  return where_f(x != x, splat_f(NOT_A_NUMBER), (vf)((bits + bias) & ~0xffff));
}

INLINE vf to_f16(vf x, enum rounding mode) {
  if (mode == MODE_rint)
    return from_half(to_half(x));
  const vf spacing = at_least((vf)((vi)x & 0x7f800000), splat_f(0x1p-14f)) * 0x1p-10f;
  const vf rounded = abs_f(integral(x / spacing, mode) * spacing);
  const vb overflows = splat_b(mode == MODE_round) | rounds_away(x < 0, mode);
  const vf bounded = where_f(rounded > 65504, where_f(overflows, splat_f(INF), splat_f(65504)), rounded);
  return where_f(abs_f(x) < INF, with_sign_of(x, bounded), x);
}

// fit_<type> takes the result of an operation to the nearest float of that type, or wraps an integer.
INLINE vf fit_f16(vf x) { return to_f16(x, MODE_rint); }
INLINE vf fit_bf16(vf x) { return to_bf16(x, MODE_rint); }
INLINE vi fit_i8(vi x) { return (vi)((vu)x << 24) >> 24; }
INLINE vi fit_u8(vi x) { return x & 0xff; }
INLINE vi fit_i16(vi x) { return (vi)((vu)x << 16) >> 16; }
INLINE vi fit_u16(vi x) { return x & 0xffff; }
INLINE vl fit_u32(vl x) { return x & 0xffffffff; }

// A float that rounds to bf16 as `x` does. Where f32 could not hold `x`, its lowest byte becomes one sticky
// bit.
INLINE vf float_for_bf16(vi x) {
  const vb is_large = (vu)(x + (1 << 24)) >> 25 != 0;
  return CONVERT(where_i(is_large, (x | ((x & 0xff) + 0xff)) & ~0xff, x), vf);
}

// An integer as a float, rounded to `precision` significant bits.
INLINE vf to_precision(vl x, int precision, enum rounding mode) {
  const vb is_negative = is_negative_l(x);
  const vul magnitude = (vul)abs_l(x);
  vul dropped = magnitude >> precision;
  for_unrolled (int shift = 1; shift < 64; shift *= 2)
    dropped |= dropped >> shift;
  const vul is_odd = -(magnitude & (dropped + 1)) >> 63;
  const vul bias = mode == MODE_rint    ? (dropped >> 1) + (is_odd & dropped)
                   : mode == MODE_round ? (dropped + 1) >> 1
                                        : dropped & (vul)CONVERT(rounds_away(is_negative, mode), vl);
  const vul rounded = (magnitude + bias) & ~dropped;
  const vf value = CONVERT(CONVERT(rounded >> 32, vu), vf) * 0x1p32f + CONVERT(CONVERT(rounded, vu), vf);
  return where_f(is_negative, -value, value);
}

// From whole floats to integers: wrap_* keeps the low bits, and saturate_* clamps. NaN gives 0.
INLINE vb fits_int(vf x) { return abs_f(x) < 0x1p31f; }
INLINE vi int_or_zero(vf x) { return CONVERT((vf)((vi)x & fits_int(x)), vi); }
INLINE vi signed_mantissa(vf x) {
  const vi mantissa = ((vi)x & 0x7fffff) | 0x800000;
  return where_i(x < 0, -mantissa, mantissa);
}
INLINE vi mantissa_shift(vf x) { return ((vi)abs_f(x) >> 23) - 150; }

INLINE vi wrap_i(vf x) {
  return where_i(fits_int(x), int_or_zero(x), shl_i(signed_mantissa(x), mantissa_shift(x)));
}
INLINE vl wrap_l(vf x) {
  const vl large = shl_l(CONVERT(signed_mantissa(x), vl), CONVERT(mantissa_shift(x), vl));
  return where_l(fits_int(x), CONVERT(int_or_zero(x), vl), large);
}
INLINE vi saturate_i(vf x) { return where_i(abs_f(x) >= 0x1p31f, (x < 0) ^ __INT_MAX__, int_or_zero(x)); }
INLINE vl saturate_l(vf x) {
  return where_l(abs_f(x) >= 0x1p63f, CONVERT(x < 0, vl) ^ __INT64_MAX__, wrap_l(x));
}

INLINE vi clamp_i(vi x, int low, int high) { return minimum_i(maximum_i(x, splat_i(low)), splat_i(high)); }
INLINE vl clamp_l(vl x, i64 low, i64 high) { return minimum_l(maximum_l(x, splat_l(low)), splat_l(high)); }
