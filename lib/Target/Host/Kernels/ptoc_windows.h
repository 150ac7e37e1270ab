// Copies two-dimensional windows of a buffer into scratch, as 32-bit lanes.
#pragma once

#include "ptoc_memory.h"

// Each row of `to` is padded with zeros to whole vectors. Strides are in elements.
typedef void copy_rows(float *to, i64 to_stride, const void *from, i64 from_stride, i64 rows, i64 cols);

#define COPY_ROWS(name, T, lanes_of)                                                                   \
  OUTLINE void name(float *to, i64 to_stride, const void *from, i64 from_stride, i64 rows, i64 cols) { \
    const T##_t *row = from;                                                                           \
    for (; rows > 0; --rows, row += from_stride, to += to_stride) {                                    \
      i64 c = 0;                                                                                       \
      for (; c + LANES <= cols; c += LANES)                                                            \
        *(vf *)(to + c) = lanes_of(load_##T(row + c, LANES));                                          \
      if (c < cols)                                                                                    \
        *(vf *)(to + c) = lanes_of(load_##T(row + c, cols & (LANES - 1)));                             \
    }                                                                                                  \
  }
#define SAME_BITS(x) (vf)(x)
#define AS_FLOATS(x) CONVERT(x, vf)
COPY_ROWS(copy_f32, f32, SAME_BITS)
COPY_ROWS(copy_f16, f16, SAME_BITS)
COPY_ROWS(copy_bf16, bf16, SAME_BITS)
COPY_ROWS(copy_i8, i8, SAME_BITS)
COPY_ROWS(copy_u8, u8, SAME_BITS)
COPY_ROWS(copy_i16, i16, SAME_BITS)
COPY_ROWS(copy_u16, u16, SAME_BITS)
COPY_ROWS(copy_bool, bool, SAME_BITS)
COPY_ROWS(floats_of_i8, i8, AS_FLOATS)
COPY_ROWS(floats_of_i32, i32, AS_FLOATS)
#define copy_i32 copy_f32

// One of the strides is 1, unless that axis has one element.
struct window {
  const char *data;
  i64 row_stride, col_stride;
  int element_bytes;
  int is_transposed; // It is the columns that are contiguous.
  int is_plain;      // `copy` changes no bits, so the elements may be used where they are.
  copy_rows *copy;
};

INLINE const void *element_at(const struct window *x, i64 row, i64 col) {
  return x->data + (row * x->row_stride + col * x->col_stride) * x->element_bytes;
}

// These stay within groups of four lanes, where shuffles are cheapest.
#define ZIP_LOW(i) (i & ~3) + (i >> 1 & 1) + (i & 1) * LANES
#define ZIP_HIGH(i) ZIP_LOW(i) + 2
#define PAIRS_LOW(i) (i & ~2) + (i >> 1 & 1) * LANES
#define PAIRS_HIGH(i) PAIRS_LOW(i) + 2
// These exchange whole groups.
#define FOURS_LOW(i) (i & ~4) + (i >> 2 & 1) * LANES
#define FOURS_HIGH(i) FOURS_LOW(i) + 4
#define EIGHTS_LOW(i) (i & ~8) + (i >> 3 & 1) * LANES
#define EIGHTS_HIGH(i) EIGHTS_LOW(i) + 8

#define EXCHANGE(x, distance, pattern)                                                      \
  for_unrolled (int i = 0; i < LANES; ++i)                                                  \
    if (!(i & distance)) {                                                                  \
      const vf a = x[i], b = x[i + distance];                                               \
      x[i] = SHUFFLE(a, b, pattern##_LOW), x[i + distance] = SHUFFLE(a, b, pattern##_HIGH); \
    }

OUTLINE void transpose_square(float *to, i64 to_stride, const float *from, i64 from_stride) {
  vf x[LANES];
  for_unrolled (int i = 0; i < LANES; ++i, from += from_stride)
    x[i] = load_f32(from, LANES);
  EXCHANGE(x, 1, ZIP)
  EXCHANGE(x, 2, PAIRS)
#if LANES >= 8
  EXCHANGE(x, 4, FOURS)
#endif
#if LANES >= 16
  EXCHANGE(x, 8, EIGHTS)
#endif
  for_unrolled (int i = 0; i < LANES;
                ++i, to += to_stride) // The first two steps leave vectors 1 and 2 swapped.
    *(vf *)to = x[(i & ~3) | (i >> 1 & 1) | (i & 1) << 1];
}

// Copies part of a transposed window, whose `copy` packs `group` of its rows into each lane. `to` needs room
// for rows and columns rounded up to LANES.
OUTLINE void copy_transposed(float *to, i64 to_stride, const struct window *x, i64 row, i64 col, i64 rows,
                             i64 cols, const int group) {
  enum { RUN = 64 };
  vf staged[LANES][RUN / LANES];
  for (i64 c = 0; c < cols; c += LANES)
    for (i64 r = 0; r * group < rows; r += RUN) {
      const i64 lines = scalar_min(LANES, cols - c), length = scalar_min(RUN * group, rows - r * group);
      const float *from = element_at(x, row + r * group, col + c);
      i64 stride = x->col_stride;
      if (!x->is_plain || lines < LANES || length % LANES != 0) {
        x->copy((float *)staged, RUN, from, stride, lines, length);
        if (lines < LANES) // Any finite filling will do.
          x->copy((float *)staged[lines], RUN, from, 0, LANES - lines, length);
        from = (float *)staged, stride = RUN;
      }
      for (i64 i = 0; i * group < length; i += LANES)
        transpose_square(to + (r + i) * to_stride + c, to_stride, from + i, stride);
    }
}
