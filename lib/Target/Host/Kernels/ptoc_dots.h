// Products whose operands both lie along the depth, and of which one is thin. Transposing the other would
// cost more than the product, so each element is a dot product, summed in LANES interleaved parts.
#pragma once

#include "ptoc_matmul.h"

enum { DOT_LINES = 4, DOT_PARTNERS = PANEL_VECTORS };
enum { LEAST_LEAD = 1024 }; // In elements. The next few short lines would be fetched too late.

// Up to DOT_LINES lines of the wide operand, and some partners from the thin one.
struct dots {
  const void *x;
  i64 stride, lines;
  const vf *y; // Padded with zeros.
  i64 pitch, partners;
  i64 depth;
  vf *sums; // Takes a vector of partial sums for each line, and LANES of those for each partner.
};
typedef void dot_lines(const struct dots *d);

#define DOT_TILE(name, T, PARTNERS)                                                                   \
  OUTLINE void name(const struct dots *d) {                                                           \
    const T##_t *line[DOT_LINES];                                                                     \
    const vf *y[PARTNERS];                                                                            \
    vf sum[PARTNERS][DOT_LINES] = {0};                                                                \
    for_unrolled (int i = 0; i < DOT_LINES; ++i)                                                      \
      line[i] = (const T##_t *)d->x + scalar_min(i, d->lines - 1) * d->stride;                        \
    for_unrolled (int j = 0; j < PARTNERS; ++j)                                                       \
      y[j] = d->y + scalar_min(j, d->partners - 1) * d->pitch;                                        \
    const i64 steps = (u64)d->depth / LANES, ahead = scalar_max(DOT_LINES * d->stride, LEAST_LEAD);   \
    const int is_one_run = d->stride == d->depth && d->stride * sizeof(T##_t) < PAGE_BYTES;           \
    const i64 gap = is_one_run ? LANES : d->stride, advance = is_one_run ? DOT_LINES * LANES : LANES; \
    const T##_t *next = line[0] + ahead;                                                              \
    for (i64 k = 0; k < steps; ++k, next += advance)                                                  \
      for_unrolled (int i = 0; i < DOT_LINES; ++i) {                                                  \
        prefetch(next + i * gap);                                                                     \
        const vf x = AS_FLOATS(load_##T(line[i] + k * LANES, LANES));                                 \
        for_unrolled (int j = 0; j < PARTNERS; ++j)                                                   \
          sum[j][i] = mul_add(x, y[j][k], sum[j][i]);                                                 \
      }                                                                                               \
    for_unrolled (int j = 0; j < PARTNERS; ++j)                                                       \
      for_unrolled (int i = 0; i < DOT_LINES; ++i)                                                    \
        d->sums[j * LANES + i] = sum[j][i];                                                           \
  }

#define DOTS(T)                                                                                      \
  DOT_TILE(dot_one_##T, T, 1)                                                                        \
  DOT_TILE(dot_several_##T, T, DOT_PARTNERS)                                                         \
  OUTLINE void dot_##T(const struct dots *d) {                                                       \
    (d->partners == 1 ? dot_one_##T : dot_several_##T)(d);                                           \
    const i64 rest = d->depth & (LANES - 1), k = d->depth - rest;                                    \
    for_rolled (i64 i = 0; rest && i < d->lines; ++i) {                                              \
      const vf x = AS_FLOATS(load_##T((const T##_t *)d->x + i * d->stride + k, rest));               \
      for_rolled (i64 j = 0; j < d->partners; ++j)                                                   \
        d->sums[j * LANES + i] = mul_add(x, d->y[j * d->pitch + k / LANES], d->sums[j * LANES + i]); \
    }                                                                                                \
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

// The thin operand has at most FEW_ROWS lines. `dot` reads the other one.
OUTLINE void multiply_by_dots(const struct product *p, int a_is_thin, dot_lines *dot) {
  const struct lines a = {&p->a, p->rows, p->a.row_stride, p->c_stride};
  const struct lines b = {&p->b, p->cols, p->b.col_stride, 1};
  const struct lines *thin = a_is_thin ? &a : &b, *wide = a_is_thin ? &b : &a;
  const i64 block = p->is_integer ? DEPTH_BLOCK : DEPTH_BLOCK * (FEW_ROWS / round_up(thin->count, 4));
  const i64 pitch =
      round_up(scalar_min(block, p->depth), LANES) | LANES; // Odd in vectors, for the cache's sets.
  vf sums[FEW_ROWS][LANES];
  for (i64 k = 0; k < p->depth; k += block) {
    const i64 depth = scalar_min(block, p->depth - k);
    const int is_fresh = p->is_fresh && k == 0;
    thin->window->copy(p->a_scratch, pitch, line_at(thin, 0, k), thin->stride, thin->count, depth);
    for (i64 first = 0; first < wide->count; first += LANES) {
      const i64 count = scalar_min(LANES, wide->count - first);
      for (i64 i = 0; i < count; i += DOT_LINES)
        for (i64 j = 0; j < thin->count; j += DOT_PARTNERS)
          dot(&(struct dots){line_at(wide, first + i, k), wide->stride, scalar_min(DOT_LINES, count - i),
                             (const vf *)(p->a_scratch + j * pitch), pitch / LANES,
                             scalar_min(DOT_PARTNERS, thin->count - j), depth, sums[j] + i});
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
  copy_to_result(p);
}
