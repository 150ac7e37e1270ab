// Elementary functions, each within 4 ulp for every argument. The polynomials are minimax fits.
#pragma once

#include "ptoc_arithmetic.h"

// The highest power comes first.
#define POLYNOMIAL(x, ...) \
  horner(x, (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))
INLINE vf horner(vf x, const float *coefficients, int count) {
  vf sum = splat_f(coefficients[0]);
  for_unrolled (int i = 1; i < count; ++i)
    sum = mul_add(sum, x, splat_f(coefficients[i]));
  return sum;
}

#define LOG2_E 1.4426950408889634
#define LN_2 0.6931471805599453
// ln 2 in two parts, the first so short that its product with an exponent is exact.
#define LN_2_HIGH 0x1.62e4p-1f
#define LN_2_LOW 0x1.7f7d1cp-20f
// Adding this rounds a small float to a whole number, which is then in its low bits.
#define SHIFTER 0x1.8p23f

INLINE vf between(vf x, float low, float high) { return at_most(at_least(x, splat_f(low)), splat_f(high)); }

// x = n ln 2 + rest
struct exp_parts {
  vf n, rest;
};
INLINE struct exp_parts split_for_exp(vf x) {
  const vf n = mul_add(x, splat_f(LOG2_E), splat_f(SHIFTER)) - SHIFTER;
  return (struct exp_parts){n, mul_add(n, splat_f(-LN_2_LOW), mul_add(n, splat_f(-LN_2_HIGH), x))};
}

// For |x| <= ln 2 / 2.
INLINE vf exp_near_zero(vf x) {
  return POLYNOMIAL(x, 0.00828962028f, 0.0418981574f, 0.166676491f, 0.499991477f, 0.999999702f, 1);
}
INLINE vf expm1_near_zero(vf x) {
  return mul_add(x * x,
                 POLYNOMIAL(x, 0.00138706458f, 0.00836625881f, 0.0416674353f, 0.166665465f, 0.49999997f), x);
}

// For whole n from -126 to 127.
INLINE vf power_of_two(vf n) { return (vf)((vu)(n + (SHIFTER + 127)) << 23); }

// A function's `_ways` form replaces up to MOST_WAYS vectors with their results. It takes each stage for all
// of them in turn, as the processor does not look far enough ahead to overlap whole functions.
#define for_each_way for_unrolled (int way = 0; way < ways; ++way)
#define ONE_WAY(function)        \
  INLINE vf function##_f(vf x) { \
    function##_ways(&x, 1);      \
    return x;                    \
  }

INLINE void exp_of_any_ways(vf *x, const int ways) {
  struct exp_parts parts[MOST_WAYS];
  for_each_way
    parts[way] = split_for_exp(between(x[way], -105, 89));
  for_each_way
    x[way] = exp_near_zero(parts[way].rest);
  for_each_way
    x[way] = scale(x[way], parts[way].n);
}

OUTLINE vf exp_of_any(vf x) {
  exp_of_any_ways(&x, 1);
  return x;
}
OUTLINE void exp_of_any_in_most_ways(vf *x) { exp_of_any_ways(x, MOST_WAYS); }

INLINE void exp_ways(vf *x, const int ways) {
#if ON_AVX && !ON_AVX512
  // Where every result is normal, n can be added to the exponents. The bits are the same.
  vi largest = (vi)abs_f(x[0]);
  for_unrolled (int way = 1; way < ways; ++way)
    largest = BINARY(vi, "vpmaxsd %2, %1, %0", largest, abs_f(x[way]));
  if (__builtin_expect(!any(largest > (vi)splat_f(87)), 1)) {
    vf rest[MOST_WAYS];
    vu shifted[MOST_WAYS];
    for_each_way {
      shifted[way] = (vu)mul_add(x[way], splat_f(LOG2_E), splat_f(SHIFTER));
      rest[way] = split_for_exp(x[way]).rest;
    }
    for_each_way
      x[way] = exp_near_zero(rest[way]);
    for_each_way
      x[way] = (vf)((vu)x[way] + (shifted[way] << 23));
  } else if (ways == MOST_WAYS) {
    vf staged[MOST_WAYS]; // So that `x` can stay in registers.
    for_each_way
      staged[way] = x[way];
    exp_of_any_in_most_ways(staged);
    for_each_way
      x[way] = staged[way];
  } else {
    for_each_way
      x[way] = exp_of_any(x[way]);
  }
#else
  exp_of_any_ways(x, ways);
#endif
}
ONE_WAY(exp)

INLINE vf exp2_f(vf x) {
  const vf bounded = between(x, -152, 129), n = bounded + SHIFTER - SHIFTER;
  return scale(exp_near_zero((bounded - n) * (float)LN_2), n);
}

INLINE vf expm1_f(vf x) {
  const struct exp_parts parts = split_for_exp(between(x, -20, 89));
  const vf half = power_of_two(parts.n - 1); // The whole power may overflow where the result does not.
  return where_f(abs_f(x) < 0x1p-25f, x, 2 * mul_add(half, expm1_near_zero(parts.rest), half - 0.5f));
}

INLINE void tanh_ways(vf *x, const int ways) {
  struct exp_parts parts[MOST_WAYS];
  vf growth[MOST_WAYS];
  for_each_way
    parts[way] = split_for_exp(at_most(2 * abs_f(x[way]), splat_f(20)));
  for_each_way {
    const vf power = power_of_two(parts[way].n);
    growth[way] = mul_add(power, expm1_near_zero(parts[way].rest), power - 1);
  }
  for_each_way
    x[way] = with_sign_of(x[way], growth[way] / (growth[way] + 2));
}
ONE_WAY(tanh)

INLINE void erf_ways(vf *x, const int ways) {
  vf a[MOST_WAYS], log_of_tail[MOST_WAYS], large[MOST_WAYS];
  struct exp_parts tail[MOST_WAYS];
  for_each_way
    a[way] = at_most(abs_f(x[way]), splat_f(4));
  for_each_way
    log_of_tail[way] = POLYNOMIAL(a[way] - 1, 9.6969874e-05f, -0.00150612753f, 0.0094845295f, -0.0412792936f,
                                  -0.843168676f, -2.63896298f, -1.84960556f);
  for_each_way
    tail[way] = split_for_exp(log_of_tail[way]);
  for_each_way
    large[way] = mul_add(-power_of_two(tail[way].n), exp_near_zero(tail[way].rest), splat_f(1));
  for_each_way {
    const vf ratio = POLYNOMIAL(a[way] * a[way], 7.92036808e-05f, -0.000803076138f, 0.00519073382f,
                                -0.026855126f, 0.112836182f, -0.376126289f, 0.128379166f);
    x[way] = with_sign_of(x[way], where_f(a[way] < 1, mul_add(a[way], ratio, a[way]), large[way]));
  }
}
ONE_WAY(erf)

// x = 2^exponent * (1 + rest), with 1 + rest between sqrt(1/2) and sqrt(2). Where the logarithm is not
// finite, it is `exponent`.
struct log_parts {
  vf exponent, rest;
};
INLINE struct log_parts split_for_log(vf x) {
  const vb is_denormal = x < 0x1p-126f;
  const vi bits = (vi)where_f(is_denormal, x * 0x1p23f, x) - 0x3f3504f3;
  const vf exponent = CONVERT((bits >> 23) - (is_denormal & 23), vf);
  const vf special = where_f(x == 0, splat_f(-INF), (vf)((vi)x | (x < 0)));
  return (struct log_parts){where_f((x > 0) & (x < INF), exponent, special),
                            (vf)((bits & 0x7fffff) + 0x3f3504f3) - 1};
}

INLINE vf log1p_near_zero(vf x) {
  return mul_add(x * x,
                 POLYNOMIAL(x, 0.0873737708f, -0.14308624f, 0.149172202f, -0.165702075f, 0.199621409f,
                            -0.250017792f, 0.333339483f, -0.499999911f),
                 x);
}

INLINE vf log_f(vf x) {
  const struct log_parts parts = split_for_log(x);
  const vf low = mul_add(parts.exponent, splat_f(LN_2_LOW), log1p_near_zero(parts.rest));
  return mul_add(parts.exponent, splat_f(LN_2_HIGH), low);
}

INLINE vf log2_f(vf x) {
  const struct log_parts parts = split_for_log(x);
  return mul_add(log1p_near_zero(parts.rest), splat_f(LOG2_E), parts.exponent);
}

INLINE vf log1p_f(vf x) {
  const vf sum = 1 + x, lost = (x - (sum - 1)) / sum;
  return where_f(sum == 1, x, log_f(sum) + (vf)((vi)lost & (lost == lost)));
}

// Works in double precision, as the exponent magnifies the error of the logarithm.
INLINE vf pow_f(vf x, vf y) {
  const struct log_parts parts = split_for_log(abs_f(x));
  const vd rest = CONVERT(parts.rest, vd), z = rest / (rest + 2), z2 = z * z;
  vd atanh_ratio = {0};
  for_unrolled (int term = 13; term > 0; term -= 2)
    atanh_ratio = atanh_ratio * z2 + 1.0 / term;
  const vd exponent = CONVERT(y, vd) * (CONVERT(parts.exponent, vd) + z * atanh_ratio * (2 * LOG2_E));

  const vf rough = CONVERT(exponent, vf), n = between(rough, -200, 200) + SHIFTER - SHIFTER;
  const vd small = (exponent - CONVERT(n, vd)) * LN_2;
  vd growth = {0};
  for_unrolled (int term = 9, factorial = 362880; term > 0; factorial /= term--)
    growth = growth * small + 1.0 / factorial;
  growth = growth * small + 1;
  vf power = CONVERT(growth * (vd)((vul)(CONVERT(n, vd) + (0x1.8p52 + 1023)) << 52), vf);
  power = where_f(abs_f(rough) > 200, where_f(rough > 0, splat_f(INF), splat_f(0)), power);
  power = where_f((y == 0) | (x == 1) | ((x == -1) & (y == y)), splat_f(1), power);

  const vb is_whole = trunc_f(y) == y, is_odd = is_whole & (trunc_f(y * 0.5f) != y * 0.5f);
  return (vf)((vi)power | (sign_bit(x) & is_odd) | (~is_whole & (x < 0) & (x > -INF)));
}

// x = quarters * pi / 2 + rest, modulo a whole turn.
struct angle {
  int quarters;
  float rest;
};

// Multiplies by only those bits of 2 / pi that matter at this exponent. For finite x >= 1.
OUTLINE struct angle split_large_angle(float x) {
  static const u64 two_over_pi[] = {0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
                                    0xfe5163abdebbc561};
  unsigned bits;
  __builtin_memcpy(&bits, &x, sizeof bits);
  const int first = (bits >> 23) - 88, shift = first % 64;
  const u64 *words = two_over_pi + first / 64;
  const unsigned __int128 window =
      ((unsigned __int128)words[0] << 64 | words[1]) << shift | words[2] >> 1 >> (63 - shift);
  const u64 turns = (window * ((bits & 0x7fffff) | 0x800000)) >> 64, quarters = (turns + (1ull << 61)) >> 62;
  return (struct angle){quarters, (i64)(turns - (quarters << 62)) * 0x1.921fb54442d18p-62};
}

// sin(x + extra_quarters * pi / 2), for x >= 0.
INLINE vf shifted_sine(vf x, int extra_quarters) {
  const vd wide = CONVERT(x, vd), shifted = wide * 0x1.45f306dc9c883p-1 + 0x1.8p52, n = shifted - 0x1.8p52;
  vf rest = CONVERT(wide - n * 0x1.921fb544p+0 - n * 0x1.0b4611a626331p-34, vf);
  vi quarters = CONVERT((vl)shifted, vi);
  const vb is_large = (x > 0x1p20f) & (x < INF);
  if (any(is_large))
    for (int lane = 0; lane < LANES; ++lane)
      if (is_large[lane]) {
        const struct angle angle = split_large_angle(x[lane]);
        quarters[lane] = angle.quarters, rest[lane] = angle.rest;
      }
  quarters += extra_quarters;
  const vf square = rest * rest;
  const vf sine =
      mul_add(rest * square, POLYNOMIAL(square, -0.00019517995f, 0.00833218824f, -0.166666552f), rest);
  const vf cosine = POLYNOMIAL(square, 2.44306611e-05f, -0.00138873013f, 0.0416666456f, -0.5f, 1);
  return (vf)((vu)where_f((quarters & 1) != 0, cosine, sine) ^ (vu)(quarters & 2) << 30);
}

INLINE vf sin_f(vf x) { return (vf)((vi)shifted_sine(abs_f(x), 0) ^ sign_bit(x)); }
INLINE vf cos_f(vf x) { return shifted_sine(abs_f(x), 1); }
