// Products of integers by groups. The depth is cut into groups, and each group's exact dot product is scaled:
//
//   C[i][j] = sum over g of  (A[i][g] . B[j][g]) * a_scales[i][g] * b_scales[j][g]
//
// A holds i8, and B holds codes of eight or four bits, both along the depth. From the inside out:
//
//   a chunk   is 16 bytes, which shuffles rearrange cheaply
//   a block   is 32 elements of the depth: two chunks of bytes, or one of nibbles
//   a part    is those codes of a chunk that one multiplication takes: half, or all
//   a step    is as many blocks as a vector has chunks
#pragma once

#include "ptoc_task.h"

struct grouped_product {
  const char *a, *b;
  const float *a_scales;
  const void *b_scales;
  float *c; // Its rows are padded to a multiple of 16.
  i64 a_stride, b_stride, a_scales_stride, b_scales_stride, c_stride;
  i64 a_pitch;           // From one group of A to the next.
  i64 rows, depth, cols; // At most GROUPED_ROWS rows.
  char *scratch;         // GROUPED_SCRATCH_BYTES.
};

typedef void multiply_groups(const struct grouped_product *p);
