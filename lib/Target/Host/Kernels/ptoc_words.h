// Operands for the dot-product instructions. These take 32-bit words, each of which holds neighbours along
// the depth: two bf16 or four i8. On x86 the bytes of a right operand must be unsigned, so 128 is added to
// them.
#pragma once

#include "ptoc_windows.h"

#define BYTE_BIAS (HAS_BYTE_DOTS && BYTE_DOTS_ARE_MIXED ? (int)0x80808080 : 0)

// For rows that lie along the depth.
INLINE void words_along(float *to, i64 to_stride, const char *from, i64 from_stride, i64 rows, i64 bytes,
                        int bias) {
  for (; rows > 0; --rows, from += from_stride, to += to_stride) {
    vi *words = (vi *)to;
    i64 done = 0;
    for (; done + (i64)sizeof(vf) <= bytes; done += sizeof(vf))
      *words++ = (vi) * (const unaligned_vf *)(from + done) ^ bias;
    if (done < bytes)
      *words = (vi)load_bytes(from + done, bytes - done, 1) ^ bias;
  }
}

INLINE vi interleave(const char *from, i64 stride, i64 rows, i64 lanes, int size) {
  vi words =
      size == 2 ? (vi)((vu)load_bf16((const bf16_t *)from, lanes) >> 16) : load_u8((const u8_t *)from, lanes);
  for_unrolled (int i = 1; i < 4 / size; ++i)
    if (i < rows)
      words |= size == 2 ? (vi)load_bf16((const bf16_t *)(from + stride), lanes)
                         : load_u8((const u8_t *)from + i * stride, lanes) << (8 * i);
  return words;
}

// For rows that lie across the depth: each row of `to` interleaves several.
INLINE void words_across(float *to, i64 to_stride, const char *from, i64 from_stride, i64 rows, i64 cols,
                         int size, int bias) {
  const int group = 4 / size;
  for (; rows > 0; rows -= group, from += group * from_stride, to += to_stride) {
    i64 c = 0;
    for (; rows >= group && c + LANES <= cols; c += LANES)
      *(vi *)(to + c) = interleave(from + c * size, from_stride, group, LANES, size) ^ bias;
    for (; c < cols; c += LANES)
      *(vi *)(to + c) =
          interleave(from + c * size, from_stride, rows, scalar_min(LANES, cols - c), size) ^ bias;
  }
}

#define COPY_WORDS(name, size, bias)                                                                       \
  OUTLINE void name##_along(float *to, i64 to_stride, const void *from, i64 stride, i64 rows, i64 cols) {  \
    words_along(to, to_stride, from, stride *size, rows, cols *size, bias);                                \
  }                                                                                                        \
  OUTLINE void name##_across(float *to, i64 to_stride, const void *from, i64 stride, i64 rows, i64 cols) { \
    words_across(to, to_stride, from, stride *size, rows, cols, size, bias);                               \
  }
COPY_WORDS(bf16, 2, 0)
COPY_WORDS(i8, 1, 0)
COPY_WORDS(biased_i8, 1, BYTE_BIAS)
