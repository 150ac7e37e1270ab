// The elementwise operations that need no approximation, and reductions. Each is named for its operation and
// for how its operands are held (_f, _i, _l or _b); the caller fits the result to its element type.
#pragma once

#include "ptoc_vector.h"

// clang-format off
#define INFIX(name, op, kind) INLINE v##kind name##_##kind(v##kind a, v##kind b) { return a op b; }
#define PREFIX(name, op, kind) INLINE v##kind name##_##kind(v##kind a) { return op a; }
#define COMPARE(name, op, kind) INLINE vb name##_##kind(v##kind a, v##kind b) { return a op b; }
#define NUMBERS(kind) INFIX(add, +, kind) INFIX(sub, -, kind) INFIX(mul, *, kind) PREFIX(neg, -, kind)
#define BITS(kind) INFIX(and, &, kind) INFIX(or, |, kind) INFIX(xor, ^, kind) PREFIX(not, ~, kind)
#define ORDERED(kind) COMPARE(eq, ==, kind) COMPARE(ne, !=, kind) COMPARE(lt, <, kind) COMPARE(le, <=, kind)

NUMBERS(f) ORDERED(f) INFIX(div, /, f)
NUMBERS(i) ORDERED(i) BITS(i)
NUMBERS(l) BITS(l)
BITS(b) INFIX(add, |, b)
COMPARE(eq, ==, b) COMPARE(ne, !=, b) COMPARE(lt, >, b) COMPARE(le, >=, b) // True is -1.

// GCC would compare 64-bit lanes one at a time, as their vectors are wider than the machine's.
INLINE vb is_negative_l(vl a) { return CONVERT((vul)a >> 32, vi) >> 31; }
// clang-format on
INLINE vb ne_l(vl a, vl b) { return is_negative_l((a ^ b) | -(a ^ b)); }
INLINE vb eq_l(vl a, vl b) { return ~ne_l(a, b); }
INLINE vb lt_l(vl a, vl b) { return is_negative_l((a - b) ^ ((a ^ b) & ((a - b) ^ a))); }
INLINE vb le_l(vl a, vl b) { return ~lt_l(b, a); }

// -0 is below +0. Of two equal operands the machine gives the first, so the sign of `b` is merged in.
INLINE vf maximum_f(vf a, vf b) { return (vf)(((vi)at_least(a, b) & ((vi)b | __INT_MAX__)) | (b != b)); }
INLINE vf minimum_f(vf a, vf b) { return (vf)((vi)at_most(a, b) | sign_bit(b) | (b != b)); }
INLINE vf rsqrt_f(vf a) { return 1 / sqrt_f(a); }

INLINE vi floor_div_i(vi a, vi b) {
  const vb is_plain = (b != 0) & (b != -1);
  const vi quotient = CONVERT(CONVERT(a, vd) / CONVERT(where_i(is_plain, b, splat_i(1)), vd), vi);
  return where_i(is_plain, quotient + ((quotient * b != a) & ((a ^ b) < 0)), a * b);
}

INLINE vl floor_div_l(vl a, vl b) {
  // Most numbers are small. Of those that fit an int, only the lowest has a quotient that does not.
  const vi low_a = CONVERT(a, vi), low_b = CONVERT(b, vi);
  if (!any((CONVERT((vul)((a + 0x80000000LL) | (b + 0x80000000LL)) >> 32, vi) != 0) |
           (low_a == ~__INT_MAX__)))
    return CONVERT(floor_div_i(low_a, low_b), vl);
  for (int lane = 0; lane < LANES; ++lane) // No machine has this as a vector instruction.
    a[lane] = scalar_div(a[lane], b[lane]);
  return a;
}

#define INTEGERS(kind, unsigned_vector, bits)                                                         \
  INLINE v##kind maximum_##kind(v##kind a, v##kind b) { return where_##kind(lt_##kind(a, b), b, a); } \
  INLINE v##kind minimum_##kind(v##kind a, v##kind b) { return where_##kind(lt_##kind(a, b), a, b); } \
  INLINE v##kind abs_##kind(v##kind a) { return (a ^ a >> (bits - 1)) - (a >> (bits - 1)); }          \
  INLINE v##kind remainder_##kind(v##kind a, v##kind b) {                                             \
    return where_##kind(eq_##kind(b, splat_##kind(0)), b, a - floor_div_##kind(a, b) * b);            \
  }                                                                                                   \
  INLINE vb is_shift_##kind(v##kind count) { return eq_##kind(count & -bits, splat_##kind(0)); }      \
  INLINE v##kind shl_##kind(v##kind a, v##kind count) {                                               \
    const unsigned_vector shifted = (unsigned_vector)a << (unsigned_vector)(count & (bits - 1));      \
    return where_##kind(is_shift_##kind(count), (v##kind)shifted, splat_##kind(0));                   \
  }                                                                                                   \
  INLINE v##kind shr_##kind(v##kind a, v##kind count) {                                               \
    return a >> where_##kind(is_shift_##kind(count), count, splat_##kind(bits - 1));                  \
  }                                                                                                   \
  INLINE v##kind pow_##kind(v##kind base, v##kind exponent) {                                         \
    const v##kind zero = splat_##kind(0), one = splat_##kind(1);                                      \
    const vb is_inverse = lt_##kind(exponent, zero);                                                  \
    v##kind power = where_##kind(is_inverse & ne_##kind(abs_##kind(base), one), zero, one);           \
    exponent = where_##kind(is_inverse, exponent & 1, exponent);                                      \
    for (; any(ne_##kind(exponent, zero)); exponent >>= 1, base *= base)                              \
      power *= where_##kind(ne_##kind(exponent & 1, zero), base, one);                                \
    return power;                                                                                     \
  }
INTEGERS(i, vu, 32)
INTEGERS(l, vul, 64)

// Long division, for finite a >= b > 0.
OUTLINE float exact_modulo(double a, double b) {
  double multiple = b;
  while (multiple * 2 <= a)
    multiple *= 2;
  for (; multiple >= b; multiple /= 2)
    if (a >= multiple)
      a -= multiple;
  return (float)a;
}

// C's fmod.
INLINE vf truncated_modulo(vf x, vf y) {
  const vf a = abs_f(x), b = abs_f(y);
  const vb is_defined = (a < INF) & (b > 0), is_large = is_defined & (a > b * 0x1p24f);
  const vd wide_a = CONVERT(a, vd), wide_b = CONVERT(b, vd);
  const vi quotient = CONVERT(CONVERT(where_f(is_defined & ~is_large, a, splat_f(0)), vd) / wide_b, vi);
  vf rest = where_f(a < b, a, CONVERT(wide_a - CONVERT(quotient, vd) * wide_b, vf));
  if (any(is_large))
    for (int lane = 0; lane < LANES; ++lane)
      if (is_large[lane])
        rest[lane] = exact_modulo(a[lane], b[lane]);
  return where_f(is_defined, with_sign_of(x, rest), splat_f(NOT_A_NUMBER));
}

INLINE vb needs_borrow(vf rest, vf b) { return (rest != 0) & ((rest < 0) ^ (b < 0)); }

INLINE vf remainder_f(vf a, vf b) {
  const vf rest = truncated_modulo(a, b);
  return where_f(needs_borrow(rest, b), rest + b, with_sign_of(b, abs_f(rest)));
}

INLINE vf floor_div_f(vf a, vf b) {
  const vf rest = truncated_modulo(a, b), truncated = (a - rest) / b;
  const vf near = where_f(needs_borrow(rest, b), truncated - 1, truncated), whole = floor_f(near);
  const vf quotient = where_f(near - whole > 0.5f, whole + 1, whole);
  return where_f(b == 0, a / b, where_f(near == 0, with_sign_of(a / b, splat_f(0)), quotient));
}

// fold_<operation>(rows, count) reduces each of `count` vectors to one element, and leaves these elements
// side by side at `rows`. Each step halves two vectors at once, so short rows cost few shuffles.
#define EVEN_LANE(i) 2 * i
#define ODD_LANE(i) 2 * i + 1
#define FOLD(name, kind)                                                                 \
  INLINE void fold_##name##_##kind(v##kind *rows, i64 count) {                           \
    for_rolled (int width = LANES; width > 1; width /= 2, count = (count + 1) >> 1)      \
      for_rolled (i64 i = 0; i < count; i += 2) {                                        \
        const v##kind a = rows[i], b = rows[i + (i + 1 < count)];                        \
        rows[i >> 1] = name##_##kind(SHUFFLE(a, b, EVEN_LANE), SHUFFLE(a, b, ODD_LANE)); \
      }                                                                                  \
  }
#define FOLDS(kind) FOLD(add, kind) FOLD(mul, kind) FOLD(maximum, kind) FOLD(minimum, kind)
FOLDS(f)
FOLDS(i)
FOLDS(l)

// scan_<kind>(x, carry) gives the running sums of the lanes, on top of `carry`, and adds them all to `carry`.
// clang-format off
#define BACK(i, distance) (i < distance ? LANES : i - distance)
#define BACK_1(i) BACK(i, 1)
#define BACK_2(i) BACK(i, 2)
#define BACK_4(i) BACK(i, 4)
#define BACK_8(i) BACK(i, 8)
#define LAST_LANE(i) LANES - 1
// clang-format on
#define SCAN(kind)                                        \
  INLINE v##kind scan_##kind(v##kind x, v##kind *carry) { \
    const v##kind zero = {0}, before = *carry;            \
    x += SHUFFLE(x, zero, BACK_1);                        \
    x += SHUFFLE(x, zero, BACK_2);                        \
    if (LANES > 4)                                        \
      x += SHUFFLE(x, zero, BACK_4);                      \
    if (LANES > 8)                                        \
      x += SHUFFLE(x, zero, BACK_8);                      \
    *carry += SHUFFLE(x, x, LAST_LANE);                   \
    return before + x;                                    \
  }
SCAN(f)
SCAN(i)
SCAN(l)
