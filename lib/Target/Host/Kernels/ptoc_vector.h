// Vectors of LANES elements, and all that differs between machines. Floats of every width are held as `vf`,
// integers that fit an `int` as `vi`, other integers as `vl`, and truth values as `vi` lanes of -1 or 0.
#pragma once

#include "ptoc_target.h"
#include "ptoc_task.h"

#define VECTOR_OF(type) __attribute__((vector_size(LANES * sizeof(type)))) type
typedef VECTOR_OF(float) vf;
typedef VECTOR_OF(double) vd;
typedef VECTOR_OF(int) vi;
typedef VECTOR_OF(unsigned) vu;
typedef VECTOR_OF(i64) vl;
typedef VECTOR_OF(u64) vul;
typedef VECTOR_OF(short) vs;
typedef VECTOR_OF(unsigned short) vus;
typedef vi vb;
typedef vf unaligned_vf __attribute__((aligned(1)));

#define CONVERT __builtin_convertvector
#define SHUFFLE(a, b, source) __builtin_shufflevector(a, b, EACH_LANE(source))
#define INF __builtin_inff()
#define NOT_A_NUMBER __builtin_nanf("")

#define FOUR_LANES(f, i) f((i)), f((i + 1)), f((i + 2)), f((i + 3))
#if LANES == 16
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#elif LANES == 8
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#else
#define EACH_LANE(f) FOUR_LANES(f, 0)
#endif

// Intrinsics would need a header that takes longer to read than a kernel takes to compile, and the builtins
// behind them differ between compilers. Single instructions in assembly do not.
#if LANES == 16 && defined(__AVX512BW__)
#define ON_AVX512 1
#define ON_AVX 1
#define REGISTER "v"
#elif LANES == 8 && defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define ON_AVX 1
#define REGISTER "x"
#elif LANES == 4 && defined(__x86_64__)
#define ON_SSE 1
#define REGISTER "x"
#elif LANES == 4 && defined(__aarch64__)
#define ON_NEON 1
#define REGISTER "w"
#else
#error "these kernels were generated for another CPU: pass the -march that ptoc's --cpu named"
#endif

#define UNARY(type, text, a)                         \
  ({                                                 \
    type out;                                        \
    __asm__(text : "=" REGISTER(out) : REGISTER(a)); \
    out;                                             \
  })
#define BINARY(type, text, a, b)                                  \
  ({                                                              \
    type out;                                                     \
    __asm__(text : "=" REGISTER(out) : REGISTER(a), REGISTER(b)); \
    out;                                                          \
  })

INLINE vf splat_f(float x) { return x - (vf){0}; }
INLINE vi splat_i(int x) { return x - (vi){0}; }
INLINE vl splat_l(i64 x) { return x - (vl){0}; }
INLINE vb splat_b(int x) { return splat_i(-(x != 0)); }

INLINE vi where_i(vb c, vi a, vi b) { return (a & c) | (b & ~c); }
INLINE vf where_f(vb c, vf a, vf b) { return (vf)where_i(c, (vi)a, (vi)b); }
INLINE vl where_l(vb c, vl a, vl b) { return b ^ ((a ^ b) & CONVERT(c, vl)); }
#define where_b where_i

INLINE vi lane_numbers(void) { return (vi){EACH_LANE()}; }
INLINE vb first_lanes(i64 count) { return lane_numbers() < (int)count; }

// One bit for each lane of a mask.
INLINE unsigned lane_bits(vb mask) {
  unsigned bits = 0;
#if ON_AVX512
  unsigned short lanes;
  __asm__("vpmovd2m %1, %0" : "=k"(lanes) : "v"(mask));
  bits = lanes;
#elif ON_AVX
  bits = __builtin_ia32_movmskps256((vf)mask);
#elif ON_SSE
  bits = __builtin_ia32_movmskps((vf)mask);
#else
  for_unrolled (int i = 0; i < LANES; ++i)
    bits |= mask[i] & 1 << i;
#endif
  return bits;
}
INLINE int any(vb mask) { return lane_bits(mask) != 0; }

// a * b + c, rounded once where the machine can.
INLINE vf mul_add(vf a, vf b, vf c) {
#if ON_SSE
  return a * b + c;
#elif __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#elif ON_AVX512
  return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
#elif ON_AVX
  return __builtin_ia32_vfmaddps256(a, b, c);
#else
  __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
  return c;
#endif
}

// Adds to each lane of `sums` the four products of its bytes, where HAS_BYTE_DOTS. Those of `b` are signed,
// and so are those of `a` unless BYTE_DOTS_ARE_MIXED.
#if ON_NEON
enum { BYTE_DOTS_ARE_MIXED = 0 };
INLINE vi add_byte_dots(vi sums, vi a, vi b) {
  __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
  return sums;
}
#else
enum { BYTE_DOTS_ARE_MIXED = 1 };
INLINE vi add_byte_dots(vi sums, vi a, vi b) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}
#endif

// `at_least` and `at_most` pass on a NaN in `x`; one in `bound` may be lost.
#if ON_AVX
INLINE vf at_least(vf x, vf bound) { return BINARY(vf, "vmaxps %1, %2, %0", x, bound); }
INLINE vf at_most(vf x, vf bound) { return BINARY(vf, "vminps %1, %2, %0", x, bound); }
INLINE vf sqrt_f(vf x) { return UNARY(vf, "vsqrtps %1, %0", x); }
#elif ON_SSE
INLINE vf at_least(vf x, vf bound) { return __builtin_ia32_maxps(bound, x); }
INLINE vf at_most(vf x, vf bound) { return __builtin_ia32_minps(bound, x); }
INLINE vf sqrt_f(vf x) { return UNARY(vf, "sqrtps %1, %0", x); }
#else
INLINE vf at_least(vf x, vf bound) { return BINARY(vf, "fmax %0.4s, %1.4s, %2.4s", x, bound); }
INLINE vf at_most(vf x, vf bound) { return BINARY(vf, "fmin %0.4s, %1.4s, %2.4s", x, bound); }
INLINE vf sqrt_f(vf x) { return UNARY(vf, "fsqrt %0.4s, %1.4s", x); }
#endif

INLINE vf abs_f(vf x) { return (vf)((vi)x & 0x7fffffff); }
INLINE vi sign_bit(vf x) { return (vi)x & ~0x7fffffff; }
// `magnitude` is not negative.
INLINE vf with_sign_of(vf x, vf magnitude) { return (vf)((vi)magnitude | sign_bit(x)); }

#if ON_AVX512
#define ROUND(x, x86, arm) UNARY(vf, "vrndscaleps $" #x86 ", %1, %0", x)
#elif ON_AVX
#define ROUND(x, x86, arm) UNARY(vf, "vroundps $" #x86 ", %1, %0", x)
#elif ON_NEON
#define ROUND(x, x86, arm) UNARY(vf, #arm " %0.4s, %1.4s", x)
#elif defined(__SSE4_1__)
#define ROUND(x, x86, arm) UNARY(vf, "roundps $" #x86 ", %1, %0", x)
#endif

#ifdef ROUND
INLINE vf round_f(vf x) { return ROUND(x, 8, frintn); }
INLINE vf floor_f(vf x) { return ROUND(x, 9, frintm); }
INLINE vf ceil_f(vf x) { return ROUND(x, 10, frintp); }
INLINE vf trunc_f(vf x) { return ROUND(x, 11, frintz); }
#else
INLINE vf round_f(vf x) {
  return where_f(abs_f(x) < 0x1p23f, with_sign_of(x, abs_f(x) + 0x1p23f - 0x1p23f), x);
}
INLINE vf floor_f(vf x) { return where_f(round_f(x) > x, round_f(x) - 1, round_f(x)); }
INLINE vf ceil_f(vf x) { return -floor_f(-x); }
INLINE vf trunc_f(vf x) { return with_sign_of(x, floor_f(abs_f(x))); }
#endif

// x * 2^n, for x near 1 and whole n from -252 to 254.
INLINE vf scale(vf x, vf n) {
#if ON_AVX512
  return BINARY(vf, "vscalefps %2, %1, %0", x, n);
#else
  const vu twice_biased = (vu)(n + (0x1p23f + 254)) << 23, half = (twice_biased >> 1) & 0x7f800000;
  return x * (vf)half * (vf)(twice_biased - half);
#endif
}

#if ON_AVX
INLINE vi zero_extend(vus x) { return UNARY(vi, "vpmovzxwd %1, %0", x); }
INLINE vi sign_extend(vs x) { return UNARY(vi, "vpmovsxwd %1, %0", x); }
INLINE vf from_half(vus x) { return UNARY(vf, "vcvtph2ps %1, %0", x); }
INLINE vus to_half(vf x) { return UNARY(vus, "vcvtps2ph $0, %1, %0", x); }
#else
INLINE vi zero_extend(vus x) { return CONVERT(x, vi); }
INLINE vi sign_extend(vs x) { return CONVERT(x, vi); }
#endif

#if ON_NEON
INLINE vf from_half(vus x) { return UNARY(vf, "fcvtl %0.4s, %1.4h", x); }
INLINE vus to_half(vf x) { return UNARY(vus, "fcvtn %0.4h, %1.4s", x); }
#elif ON_SSE
INLINE vf from_half(vus x) {
  const vi bits = zero_extend(x), magnitude = bits & 0x7fff;
  const vi rebiased = (vi)((vf)(magnitude << 13) * 0x1p112f);
  return (vf)(rebiased | ((magnitude >= 0x7c00) & 0x7f800000) | (bits & 0x8000) << 16);
}
INLINE vus to_half(vf x) {
  const vi bits = (vi)abs_f(x);
  const vi normal = (bits - (112 << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  const vi denormal = (vi)(abs_f(x) + 0.5f) - 0x3f000000;
  const vi special = 0x7c00 | ((x != x) & 0x200);
  const vi finite = where_i(abs_f(x) < 0x1p-14f, denormal, normal);
  return CONVERT(where_i(abs_f(x) < 0x1p16f, finite, special) | sign_bit(x) >> 16, vus);
}
#endif

// Moves the first `bytes` of a vector, a multiple of `unit`, and touches no other memory. A load gives zeros
// for the rest.
#if ON_AVX512
INLINE u64 first_bytes(i64 bytes) { return __builtin_ia32_bzhi_di(-1, bytes); }
INLINE vf load_bytes(const void *from, i64 bytes, int unit) {
  vf x;
  __asm__("vmovdqu8 %1, %0%{%2%}%{z%}"
          : "=v"(x)
          : "m"(*(const unaligned_vf *)from), "Yk"(first_bytes(bytes)));
  return x;
}
INLINE void store_masked(void *to, u64 bytes, vf x) {
  __asm__("vmovdqu8 %1, %0%{%2%}" : "+m"(*(unaligned_vf *)to) : "v"(x), "Yk"(bytes));
}
INLINE void store_bytes(void *to, i64 bytes, int unit, vf x) { store_masked(to, first_bytes(bytes), x); }
// Of the first LANES, each of `unit` bytes.
#define HAS_MASKED_STORES 1
INLINE void store_even_elements(void *to, int unit, vf x) {
  store_masked(to, unit == 4 ? 0x0f0f0f0f0f0f0f0f : unit == 2 ? 0x33333333 : 0x5555, x);
}
#else
#define HAS_MASKED_STORES 0
#define store_even_elements(to, unit, x)
INLINE void copy_bytes(void *to, const void *from, i64 bytes) {
  for_unrolled (int piece = 4 * LANES; piece > 0; piece /= 2)
    if (bytes & piece) {
      __builtin_memcpy(to, from, piece);
      to = (char *)to + piece, from = (const char *)from + piece;
    }
}
OUTLINE void copy_any_bytes(void *to, const void *from, i64 bytes) { copy_bytes(to, from, bytes); }
// Inlining the general case would double the time that a kernel with tails takes to compile.
#define COPY_BYTES(to, from, bytes) \
  (__builtin_constant_p(bytes) ? copy_bytes(to, from, bytes) : copy_any_bytes(to, from, bytes))

INLINE vf load_bytes(const void *from, i64 bytes, int unit) {
#if ON_AVX
  if (unit >= 4) {
    vf x;
    __asm__("vmaskmovps %1, %2, %0"
            : "=x"(x)
            : "m"(*(const unaligned_vf *)from), "x"(first_lanes(bytes >> 2)));
    return x;
  }
#endif
  vf staged = {0};
  COPY_BYTES(&staged, from, bytes);
  return staged;
}
INLINE void store_bytes(void *to, i64 bytes, int unit, vf x) {
#if ON_AVX
  if (unit >= 4 && !__builtin_constant_p(bytes)) {
    __asm__("vmaskmovps %1, %2, %0" : "+m"(*(unaligned_vf *)to) : "x"(x), "x"(first_lanes(bytes >> 2)));
    return;
  }
#endif
  const vf staged = x;
  COPY_BYTES(to, &staged, bytes);
}
#endif

// Writes an aligned piece or vector past the cache. Other threads may look only after `finish_streaming`.
typedef float __attribute__((vector_size(16))) stream_piece;
#if ON_NEON
#define STREAM_OUT(to, x) (void)(*(to) = (x))
INLINE void finish_streaming(void) {}
#else
#if ON_AVX
#define STREAM_OUT(to, x) ({ __asm__("vmovntps %1, %0" : "=m"(*(to)) : REGISTER(x)); })
#else
#define STREAM_OUT(to, x) ({ __asm__("movntps %1, %0" : "=m"(*(to)) : REGISTER(x)); })
#endif
INLINE void finish_streaming(void) { __asm__ volatile("sfence" ::: "memory"); }
#endif
