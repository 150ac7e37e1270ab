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
  i64 rows, depth, cols;
  int is_fresh; // `c` is set, not added to.
  int is_integer;
  float *a_scratch, *b_scratch;
  i64 b_capacity;       // In floats: enough for all of `b`, or at least BLOCK_FLOATS.
  int may_recur;        // Whether the next trip might have the same `b`.
  struct packing *kept; // Null if `b_scratch` or `b` may change between trips.
};

typedef void multiply(const struct product *p);
multiply ptoc_multiply_floats, ptoc_multiply_integers, ptoc_multiply_bf16_words, ptoc_multiply_i8_words;
