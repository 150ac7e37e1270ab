#pragma once

#include "ptoc_windows.h"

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
  struct packing *kept; // Null if `b_scratch` or `b` may change between trips.
};

void ptoc_matmul(const struct product *p);
