#pragma once

#include "ptoc_words.h"

// Which right operand a thread has packed in full; the trips that share it need not pack it again.
struct packing {
  const void *data;
  i64 row_stride, col_stride, depth, cols;
};

struct product {
  struct window a, b;
  float *c; // Holds i32 if `is_integer`. Its rows are padded to whole vectors.
  i64 c_stride;
  float *result; // If not null, the finished sums go here, and `c` is only scratch.
  i64 result_stride;
  i64 rows, depth, cols;
  int is_fresh; // `c` is set, not added to.
  int is_integer;
  float *a_scratch, *b_scratch;
  i64 b_capacity;          // In floats: enough for all of `b`, or at least BLOCK_FLOATS.
  int may_recur;           // Whether the next trip might have the same `b`.
  struct packing *kept;    // Null if `b_scratch` or `b` may change between trips.
  const struct task *task; // For the packed copies of constant arguments.
};

OUTLINE void copy_to_result(const struct product *p) {
  for (i64 row = 0; p->result && row < p->rows; ++row) {
    const float *from = p->c + row * p->c_stride;
    float *to = p->result + row * p->result_stride;
    i64 col = 0;
    for (; col + LANES <= p->cols; col += LANES)
      store_f32(to + col, LANES, load_f32(from + col, LANES));
    if (col < p->cols)
      store_f32(to + col, p->cols & (LANES - 1), load_f32(from + col, LANES));
  }
}

// One f32 total drifts over a great depth. So a deep product is made in pieces, which are added in doubles.
// These two give the piece that starts at `k`, and take its result. The last leaves the sum in `c`.
INLINE struct product piece_of(const struct product *whole, i64 k, i64 depth) {
  struct product piece = *whole;
  piece.a.data = element_at(&whole->a, 0, k), piece.b.data = element_at(&whole->b, k, 0);
  piece.depth = scalar_min(depth, whole->depth - k);
  piece.is_fresh |= k > 0;
  piece.may_recur &= piece.depth == whole->depth;
  return piece;
}

OUTLINE void add_piece(const struct product *whole, i64 k, i64 depth, double *sums) {
  typedef vd unaligned_vd __attribute__((aligned(1)));
  for (i64 row = 0; row < whole->rows; ++row)
    for (i64 col = 0; col < whole->cols; col += LANES, sums += LANES) {
      vf *c = (vf *)(whole->c + row * whole->c_stride + col);
      vd sum = CONVERT(*c, vd);
      if (k > 0)
        sum += *(unaligned_vd *)sums;
      if (k + depth < whole->depth)
        *(unaligned_vd *)sums = sum;
      else
        *c = CONVERT(sum, vf);
    }
}

typedef void multiply(const struct product *p);
multiply ptoc_multiply_floats, ptoc_multiply_integers, ptoc_multiply_bf16_words, ptoc_multiply_i8_words;
