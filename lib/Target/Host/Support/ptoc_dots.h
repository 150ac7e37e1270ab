// Products whose operands both lie along the depth, and of which one is thin. Transposing the other would
// cost more than the product, so each element is a dot product, summed in LANES interleaved parts.
#pragma once

#include "ptoc_matmul.h"

enum { DOT_LINES = 4 };

// Multiplies up to DOT_LINES lines by `y`, which is padded with zeros, leaving a vector of partial sums for
// each.
typedef void dot_lines(vf *sums, const void *x, i64 stride, i64 lines, const vf *y, i64 depth);

#define DOTS(T)                                                                                              \
  OUTLINE void dot_##T(vf *sums, const void *x, i64 stride, i64 lines, const vf *y, i64 depth) {             \
    const T##_t *line[DOT_LINES];                                                                            \
    vf sum[DOT_LINES];                                                                                       \
    for_unrolled (int i = 0; i < DOT_LINES; ++i)                                                             \
      line[i] = (const T##_t *)x + scalar_min(i, lines - 1) * stride, sum[i] = splat_f(0);                   \
    i64 k = 0;                                                                                               \
    for (; k + LANES <= depth; k += LANES, ++y)                                                              \
      for_unrolled (int i = 0; i < DOT_LINES; ++i) {                                                         \
        prefetch(line[i] + k + DOT_LINES * stride);                                                          \
        sum[i] = mul_add(AS_FLOATS(load_##T(line[i] + k, LANES)), *y, sum[i]);                               \
      }                                                                                                      \
    for_unrolled (int i = 0; i < DOT_LINES; ++i)                                                             \
      sums[i] = sum[i];                                                                                      \
    for_rolled (i64 i = 0; k < depth && i < lines; ++i)                                                      \
      sums[i] =                                                                                              \
          mul_add(AS_FLOATS(load_##T((const T##_t *)x + i * stride + k, depth & (LANES - 1))), *y, sums[i]); \
  }
DOTS(f32)
DOTS(f16)
DOTS(bf16)
DOTS(i8)
DOTS(i32)

// An operand as lines along the depth.
struct lines {
  const struct window *window;
  i64 count, stride;
  i64 result_stride;
};

INLINE const void *line_at(const struct lines *x, i64 line, i64 k) {
  return x->window->data + (line * x->stride + k) * x->window->element_bytes;
}

// The thin operand has at most THIN_LINES lines. `dot` reads the other one.
OUTLINE void multiply_by_dots(const struct product *p, int a_is_thin, dot_lines *dot) {
  const struct lines a = {&p->a, p->rows, p->a.row_stride, p->c_stride};
  const struct lines b = {&p->b, p->cols, p->b.col_stride, 1};
  const struct lines *thin = a_is_thin ? &a : &b, *wide = a_is_thin ? &b : &a;
  const i64 block = p->is_integer ? DEPTH_BLOCK : DEPTH_BLOCK * (FEW_ROWS / THIN_LINES),
            pitch = block + LANES;
  vf sums[THIN_LINES][LANES];
  for (i64 k = 0; k < p->depth; k += block) {
    const i64 depth = scalar_min(block, p->depth - k);
    const int is_fresh = p->is_fresh && k == 0;
    thin->window->copy(p->a_scratch, pitch, line_at(thin, 0, k), thin->stride, thin->count, depth);
    for (i64 first = 0; first < wide->count; first += LANES) {
      const i64 count = scalar_min(LANES, wide->count - first);
      for (i64 i = 0; i < count; i += DOT_LINES)
        for (i64 j = 0; j < thin->count; ++j)
          dot(sums[j] + i, line_at(wide, first + i, k), wide->stride, scalar_min(DOT_LINES, count - i),
              (const vf *)(p->a_scratch + j * pitch), depth);
      for (i64 j = 0; j < thin->count; ++j) {
        fold_add_f(sums[j], count);
        float *c = p->c + j * thin->result_stride + first * wide->result_stride;
        for (i64 i = 0; i < count; ++i, c += wide->result_stride)
          if (p->is_integer)
            *(int *)c = (is_fresh ? 0 : *(int *)c) + (int)sums[j][0][i];
          else
            *c = is_fresh ? sums[j][0][i] : *c + sums[j][0][i];
      }
    }
  }
}
