// Loads and stores. For each element type T, `T_t` is an element in memory and `packed_T` a vector of them.
// Each access takes the number of lanes to move, and touches no memory beyond these.
#pragma once

#include "ptoc_casts.h"

#define EACH_TYPE(DO) \
  DO(f32, f)          \
  DO(f16, f)          \
  DO(bf16, f) DO(i8, i) DO(u8, i) DO(i16, i) DO(u16, i) DO(i32, i) DO(u32, l) DO(i64, l) DO(bool, b)

#define PACKED(T, kind) typedef VECTOR_OF(T##_t) packed_##T;
EACH_TYPE(PACKED)

// Packing expects values that fit the type. Bytes take two steps, as GCC vectorises no longer one.
INLINE vf unpack_f32(packed_f32 x) { return x; }
INLINE vf unpack_f16(packed_f16 x) { return from_half(x); }
INLINE vf unpack_bf16(packed_bf16 x) { return (vf)((vu)zero_extend(x) << 16); }
#if ON_AVX && LANES == 8
typedef i64 __attribute__((vector_size(16))) two_words;
INLINE vi unpack_i8(packed_i8 x) { return UNARY(vi, "vpmovsxbd %1, %0", (two_words){(i64)x}); }
INLINE vi unpack_u8(packed_u8 x) { return UNARY(vi, "vpmovzxbd %1, %0", (two_words){(i64)x}); }
#else
INLINE vi unpack_i8(packed_i8 x) { return sign_extend(CONVERT(x, vs)); }
INLINE vi unpack_u8(packed_u8 x) { return zero_extend(CONVERT(x, vus)); }
#endif
INLINE vi unpack_i16(packed_i16 x) { return sign_extend(x); }
INLINE vi unpack_u16(packed_u16 x) { return zero_extend(x); }
INLINE vi unpack_i32(packed_i32 x) { return x; }
INLINE vl unpack_u32(packed_u32 x) { return CONVERT(x, vl); }
INLINE vl unpack_i64(packed_i64 x) { return x; }
INLINE vb unpack_bool(packed_bool x) { return unpack_u8(x) != 0; }

INLINE packed_f32 pack_f32(vf x) { return x; }
INLINE packed_f16 pack_f16(vf x) { return to_half(x); }
#if ON_AVX && LANES == 8
INLINE packed_bf16 pack_bf16(vf x) {
  const vi high = (vi)((vu)x >> 16);
  return (vus)__builtin_ia32_packusdw128(__builtin_shufflevector(high, high, 0, 1, 2, 3),
                                         __builtin_shufflevector(high, high, 4, 5, 6, 7));
}
#else
INLINE packed_bf16 pack_bf16(vf x) { return CONVERT((vu)x >> 16, vus); }
#endif
INLINE packed_i8 pack_i8(vi x) { return CONVERT(CONVERT(x, vs), packed_i8); }
INLINE packed_u8 pack_u8(vi x) { return (packed_u8)pack_i8(x); }
INLINE packed_i16 pack_i16(vi x) { return CONVERT(x, vs); }
INLINE packed_u16 pack_u16(vi x) { return CONVERT(x, vus); }
INLINE packed_i32 pack_i32(vi x) { return x; }
INLINE packed_u32 pack_u32(vl x) { return CONVERT(x, vu); }
INLINE packed_i64 pack_i64(vl x) { return x; }
INLINE packed_bool pack_bool(vb x) { return pack_u8(x & 1); }

#define fit_f32
#define fit_i32
#define fit_i64
#define fit_bool

// Only whole pieces can be streamed, and a cache line that is streamed in part is very slow.
INLINE int can_stream(const void *row, i64 row_bytes, i64 stride_bytes) {
  const int leaves_few_gaps = row_bytes >= 2048 || row_bytes == stride_bytes;
  return (((i64)row | row_bytes | stride_bytes) &
          ((leaves_few_gaps ? sizeof(stream_piece) : CACHE_LINE) - 1)) == 0;
}
INLINE void prefetch(const void *address) { __builtin_prefetch(address, 0, 2); }
INLINE void prefetch_to_write(const void *address) { __builtin_prefetch(address, 1, 3); }
// Lines that are read side by side, and lie closer than this, are fetched as one run: within a page, memory
// is quickest in the order of its addresses.
enum { PAGE_BYTES = 4096 };
INLINE void prefetch_row(const void *start, i64 bytes) {
  for_unrolled (i64 i = 0; i < bytes; i += CACHE_LINE)
    prefetch((const char *)start + i);
}

// For every other element. The second vector starts one element early, so that it ends at the last one.
#define EVERY_OTHER(i) 2 * i + (i >= LANES / 2)
#define FIRST_HALF_TWICE(i) i / 2
#define SECOND_HALF_TWICE(i) (i + LANES) / 2
#define IS_KNOWN(condition) (__builtin_constant_p(condition) && (condition))

#define ACCESSES(T, kind)                                                                                 \
  typedef packed_##T unaligned_##T __attribute__((aligned(1)));                                           \
  union lanes_##T {                                                                                       \
    packed_##T packed;                                                                                    \
    T##_t element[LANES];                                                                                 \
    vf part[sizeof(T##_t) > 4 ? 2 : 1];                                                                   \
    stream_piece piece[(sizeof(packed_##T) + 15) / 16];                                                   \
  };                                                                                                      \
  INLINE v##kind load_##T(const T##_t *from, i64 lanes) {                                                 \
    if (lanes == LANES)                                                                                   \
      return unpack_##T(*(const unaligned_##T *)from);                                                    \
    const i64 bytes = lanes * sizeof *from,                                                               \
              first = sizeof *from > 4 ? scalar_min(bytes, sizeof(vf)) : bytes;                           \
    union lanes_##T x;                                                                                    \
    x.part[0] = load_bytes(from, first, sizeof *from);                                                    \
    if (sizeof *from > 4)                                                                                 \
      x.part[sizeof *from > 4] = load_bytes(from + LANES / 2, bytes - first, sizeof *from);               \
    return unpack_##T(x.packed);                                                                          \
  }                                                                                                       \
  INLINE void store_##T(T##_t *to, i64 lanes, v##kind value) {                                            \
    if (lanes == LANES) {                                                                                 \
      *(unaligned_##T *)to = pack_##T(value);                                                             \
      return;                                                                                             \
    }                                                                                                     \
    const i64 bytes = lanes * sizeof *to, first = sizeof *to > 4 ? scalar_min(bytes, sizeof(vf)) : bytes; \
    const union lanes_##T x = {pack_##T(value)};                                                          \
    store_bytes(to, first, sizeof *to, x.part[0]);                                                        \
    if (sizeof *to > 4)                                                                                   \
      store_bytes(to + LANES / 2, bytes - first, sizeof *to, x.part[sizeof *to > 4]);                     \
  }                                                                                                       \
  /* Past the cache if `streams`, which needs `can_stream`. */                                            \
  INLINE void stream_##T(T##_t *to, i64 lanes, int streams, v##kind value) {                              \
    const union lanes_##T x = {pack_##T(value)};                                                          \
    if (!streams || sizeof x.packed < sizeof(stream_piece))                                               \
      return store_##T(to, lanes, value);                                                                 \
    if (sizeof x.packed == sizeof(vf) && lanes == LANES && (i64)to % sizeof(vf) == 0)                     \
      return STREAM_OUT((vf *)to, x.part[0]);                                                             \
    for_unrolled (unsigned i = 0; i < sizeof x.packed / sizeof(stream_piece); ++i)                        \
      if (i * sizeof(stream_piece) < lanes * sizeof *to)                                                  \
        STREAM_OUT((stream_piece *)to + i, x.piece[i]);                                                   \
  }                                                                                                       \
  INLINE v##kind broadcast_##T(const T##_t *from) { return unpack_##T(*from - (packed_##T){0}); }         \
  INLINE v##kind load_strided_##T(const T##_t *from, i64 stride, i64 lanes) {                             \
    if (stride == 1)                                                                                      \
      return load_##T(from, lanes);                                                                       \
    if (IS_KNOWN(stride == 2) && lanes == LANES)                                                          \
      return SHUFFLE(load_##T(from, LANES), load_##T(from + LANES - 1, LANES), EVERY_OTHER);              \
    union lanes_##T x = {{0}};                                                                            \
    for_rolled (i64 i = 0; i < lanes; ++i)                                                                \
      x.element[i] = from[i * stride];                                                                    \
    return unpack_##T(x.packed);                                                                          \
  }                                                                                                       \
  INLINE void store_strided_##T(T##_t *to, i64 stride, i64 lanes, v##kind value) {                        \
    const union lanes_##T x = {pack_##T(value)};                                                          \
    if (stride == 1)                                                                                      \
      store_##T(to, lanes, value);                                                                        \
    else if (HAS_MASKED_STORES && IS_KNOWN(stride == 2) && sizeof *to <= 4 && lanes == LANES) {           \
      const union lanes_##T low = {SHUFFLE(x.packed, x.packed, FIRST_HALF_TWICE)},                        \
                            high = {SHUFFLE(x.packed, x.packed, SECOND_HALF_TWICE)};                      \
      store_even_elements(to, sizeof *to, low.part[0]);                                                   \
      store_even_elements(to + LANES, sizeof *to, high.part[0]);                                          \
    } else                                                                                                \
      for_rolled (i64 i = 0; i < lanes; ++i)                                                              \
        to[i * stride] = x.element[i];                                                                    \
  }                                                                                                       \
  /* Lane i is at i * stride + index[i] * step, unless `skips`. */                                        \
  INLINE v##kind gather_##T(const T##_t *from, i64 stride, vl index, i64 step, vb skips, i64 lanes) {     \
    union lanes_##T x = {{0}};                                                                            \
    for_rolled (i64 i = 0; i < lanes; ++i)                                                                \
      if (!skips[i])                                                                                      \
        x.element[i] = from[i * stride + index[i] * step];                                                \
    return unpack_##T(x.packed);                                                                          \
  }                                                                                                       \
  INLINE void scatter_##T(T##_t *to, i64 stride, vl index, i64 step, vb skips, i64 lanes, int adds,       \
                          v##kind value) {                                                                \
    const union lanes_##T x = {pack_##T(value)};                                                          \
    for_rolled (i64 i = 0; i < lanes; ++i)                                                                \
      if (!skips[i]) {                                                                                    \
        T##_t *element = to + i * stride + index[i] * step;                                               \
        if (!adds)                                                                                        \
          *element = x.element[i];                                                                        \
        else if (sizeof *to >= 4) /* C adds these types as the language does. */                          \
          *element += x.element[i];                                                                       \
        else                                                                                              \
          *element = pack_##T(fit_##T(add_##kind(broadcast_##T(element), value)))[i];                     \
      }                                                                                                   \
  }

EACH_TYPE(ACCESSES)

// store_pairs_<type> writes `lanes` elements of `even`, each followed by one of `odd`.
#define BYTE_PAIRS(T, mask)                                            \
  INLINE void store_pairs_##T(T##_t *to, i64 lanes, vi even, vi odd) { \
    store_u16((u16_t *)to, lanes, (even & mask) | (odd & mask) << 8);  \
  }
BYTE_PAIRS(i8, 0xff)
BYTE_PAIRS(u8, 0xff)
BYTE_PAIRS(bool, 1)

#define SHORT_PAIRS(T, kind)                                                                                 \
  INLINE void store_pairs_##T(T##_t *to, i64 lanes, v##kind even, v##kind odd) {                             \
    store_i32((i32_t *)to, lanes, zero_extend((vus)pack_##T(even)) | zero_extend((vus)pack_##T(odd)) << 16); \
  }
SHORT_PAIRS(f16, f)
SHORT_PAIRS(bf16, f)
SHORT_PAIRS(i16, i)
SHORT_PAIRS(u16, i)

#define FIRST_PAIRS(i) i / 2 + i % 2 * LANES
#define LAST_PAIRS(i) FIRST_PAIRS(i) + LANES / 2
#define WORD_PAIRS(T, kind)                                                       \
  INLINE void store_pairs_##T(T##_t *to, i64 lanes, v##kind even, v##kind odd) {  \
    store_##T(to, scalar_min(2 * lanes, LANES), SHUFFLE(even, odd, FIRST_PAIRS)); \
    if (2 * lanes > LANES)                                                        \
      store_##T(to + LANES, 2 * lanes - LANES, SHUFFLE(even, odd, LAST_PAIRS));   \
  }
WORD_PAIRS(f32, f)
WORD_PAIRS(i32, i)
