// Matrix products. Every type is multiplied as f32, and each element of a result is summed in the order of
// the depth, however the work is blocked.
//
// ptoc_target.h gives the block sizes, and says which kinds of product the module has.

#include "ptoc_matmul.h"

enum { TILE_ROWS = 6, PANEL = PANEL_VECTORS * LANES };
enum { AHEAD_BYTES = LANES > 8 ? 2 * CACHE_LINE : CACHE_LINE };

// Some rows of A times a panel of B, for one block of the depth.
struct strip {
  const float *a, *b;
  i64 a_row_stride, a_depth_stride, b_stride;
  i64 rows, depth;
  int is_fresh;
  // Each step of the depth prefetches AHEAD_BYTES from here on. Spread out like this, fetching hides behind
  // the arithmetic; in bursts it would stall it.
  const char *ahead;
  i64 ahead_stride;
};

INLINE void multiply_tile(const struct strip *s, const float *b, float *c, i64 c_stride, const int rows,
                          const int vectors) {
  vf sum[TILE_ROWS][PANEL_VECTORS];
  i64 row_offset[TILE_ROWS] = {0};
  for_unrolled (int r = 1; r < rows; ++r) // Spare rows repeat the last.
    row_offset[r] = row_offset[r - 1] + (r < s->rows ? s->a_row_stride : 0);

  static const vf zeros[PANEL_VECTORS];
  const float *start = s->is_fresh ? (const float *)zeros : c;
  for_unrolled (int r = 0; r < rows; ++r, start += s->is_fresh || r >= s->rows ? 0 : c_stride)
    for_unrolled (int v = 0; v < vectors; ++v)
      sum[r][v] = ((const vf *)start)[v];

  const float *a = s->a;
  const char *ahead = s->ahead;
  i64 remaining = s->depth;
  do {
    vf right[PANEL_VECTORS];
    for_unrolled (int v = 0; v < vectors; ++v)
      right[v] = load_f32(b + v * LANES, LANES);
    for_unrolled (int i = 0; i < AHEAD_BYTES; i += CACHE_LINE)
      prefetch(ahead + i);
    for_unrolled (int r = 0; r < rows; ++r) {
      const vf left = splat_f(a[row_offset[r]]);
      for_unrolled (int v = 0; v < vectors; ++v)
        sum[r][v] = mul_add(left, right[v], sum[r][v]);
    }
    a += s->a_depth_stride, b += s->b_stride, ahead += s->ahead_stride;
  } while (--remaining);

  for_unrolled (int r = 0; r < rows; ++r, c += c_stride)
    if (r < s->rows)
      for_unrolled (int v = 0; v < vectors; ++v)
        ((vf *)c)[v] = sum[r][v];
}

#define TILE_KERNEL(name, rows, vectors)                                             \
  OUTLINE void name(const struct strip *s, const float *b, float *c, i64 c_stride) { \
    multiply_tile(s, b, c, c_stride, rows, vectors);                                 \
  }
TILE_KERNEL(multiply_6_rows, 6, PANEL_VECTORS)
TILE_KERNEL(multiply_4_rows, 4, PANEL_VECTORS)
TILE_KERNEL(multiply_2_rows, 2, PANEL_VECTORS)
TILE_KERNEL(multiply_2_vectors, 6, 2)
TILE_KERNEL(multiply_1_vector, 6, 1)

INLINE void multiply_floats(const struct strip *s, float *c, i64 c_stride, i64 cols) {
  if (cols > PANEL - LANES) {
    (s->rows > 4 ? multiply_6_rows : s->rows > 2 ? multiply_4_rows : multiply_2_rows)(s, s->b, c, c_stride);
    return;
  }
  i64 done = 0;
  if (PANEL_VECTORS > 2 && cols > LANES)
    multiply_2_vectors(s, s->b, c, c_stride), done = 2 * LANES;
  if (done < cols)
    multiply_1_vector(s, s->b + done, c + done, c_stride);
}

// Sums of up to 1024 products of bytes are exact in f32.
_Static_assert(DEPTH_BLOCK <= 1024, "");
OUTLINE void multiply_integers(struct strip s, float *c, i64 c_stride, i64 cols) {
  vf sums[TILE_ROWS][PANEL_VECTORS];
  const vi keeps = splat_b(!s.is_fresh);
  s.is_fresh = 1;
  multiply_floats(&s, (float *)sums, PANEL, cols);
  for (i64 r = 0; r < s.rows; ++r)
    for (i64 v = 0; v * LANES < cols; ++v) {
      vi *total = (vi *)(c + r * c_stride) + v;
      *total = (*total & keeps) + CONVERT(sums[r][v], vi);
    }
}

INLINE void multiply_strip(const struct product *p, const struct strip *s, i64 row, i64 col) {
  float *c = p->c + row * p->c_stride + col;
  if (INTEGER_PRODUCTS && p->is_integer)
    multiply_integers(*s, c, p->c_stride, scalar_min(PANEL, p->cols - col));
  else
    multiply_floats(s, c, p->c_stride, scalar_min(PANEL, p->cols - col));
}

// Two tiles of 4 rows are quicker than one of 6 and one of 2.
INLINE i64 next_rows(i64 remaining) {
  return remaining == 7 || remaining == 8 ? 4 : scalar_min(remaining, TILE_ROWS);
}

// Points `s` at rows of A. Elements are broadcast one at a time, so many f32 rows are read where they are.
// A few are read again for each panel, and a copy keeps them from evicting one another.
INLINE void take_left(const struct product *p, struct strip *s, i64 row, i64 rows, i64 k) {
  const void *from = element_at(&p->a, row, k);
  s->a = p->a_scratch, s->a_row_stride = DEPTH_BLOCK + LANES, s->a_depth_stride = 1;
  if (TRANSPOSED_PRODUCTS && p->a.is_transposed) {
    s->a_row_stride = 1, s->a_depth_stride = round_up(rows, LANES);
    p->a.copy(p->a_scratch, s->a_depth_stride, from, p->a.col_stride, s->depth, rows);
  } else if (p->a.is_plain && p->rows > FEW_ROWS) {
    s->a = from, s->a_row_stride = p->a.row_stride;
  } else {
    p->a.copy(p->a_scratch, s->a_row_stride, from, p->a.row_stride, rows, s->depth);
  }
}

INLINE void prefetch_lines(const void *start, i64 stride_bytes, i64 lines, i64 bytes) {
  for (const char *line = start; lines > 0; --lines, line += stride_bytes)
    for (i64 i = 0; i < bytes; i += CACHE_LINE)
      prefetch(line + i);
}

// Lays a block of B out as panels: each holds PANEL columns, row after row.
INLINE void pack_right(float *to, const struct window *b, i64 k, i64 depth, i64 cols) {
  const i64 panel_floats = round_up(depth, LANES) * PANEL;
  if (TRANSPOSED_PRODUCTS && b->is_transposed) {
    for (i64 j = 0; j < cols; j += PANEL, to += panel_floats)
      copy_transposed(to, PANEL, b, k, j, depth, scalar_min(PANEL, cols - j));
    return;
  }
  enum { RUN = 4, AHEAD = 8 };
  for (i64 i = 0; i < depth; i += RUN) {
    prefetch_lines(element_at(b, k + i + AHEAD, 0), b->row_stride * b->element_bytes, RUN,
                   cols * b->element_bytes);
    for (i64 j = 0; j < cols; j += PANEL)
      b->copy(to + j / PANEL * panel_floats + i * PANEL, PANEL, element_at(b, k + i, j), b->row_stride,
              scalar_min(RUN, depth - i), scalar_min(PANEL, cols - j));
  }
}

INLINE int is_packed(const struct product *p) {
  const struct packing *kept = p->kept;
  return kept && kept->data == p->b.data && kept->row_stride == p->b.row_stride &&
         kept->col_stride == p->b.col_stride && kept->depth == p->depth && kept->cols == p->cols;
}

// A block of B stays in the second-level cache while the rows of A pass it.
INLINE void multiply_many_rows(const struct product *p, int was_packed) {
  const i64 width = round_up(p->cols, PANEL);
  const int in_place =
      p->b.is_plain && !p->b.is_transposed && p->cols % LANES == 0 && p->depth * p->b.row_stride <= 4096;
  const int keeps = p->kept && !in_place && round_up(p->depth, LANES) * width <= p->b_capacity;
  if (keeps)
    *p->kept = (struct packing){p->b.data, p->b.row_stride, p->b.col_stride, p->depth, p->cols};

  const i64 block = scalar_min(DEPTH_BLOCK, BLOCK_FLOATS / width & -LANES);
  for (i64 k = 0; k < p->depth; k += block) {
    struct strip s = {.b_stride = in_place ? p->b.row_stride : PANEL,
                      .depth = scalar_min(block, p->depth - k),
                      .is_fresh = p->is_fresh && k == 0,
                      .ahead = (const char *)p};
    float *panels = p->b_scratch + (keeps ? k * width : 0);
    if (!in_place && !was_packed)
      pack_right(panels, &p->b, k, s.depth, p->cols);
    for (i64 group = 0; group < p->rows; group += FEW_ROWS) {
      const i64 end = scalar_min(p->rows, group + FEW_ROWS);
      take_left(p, &s, group, end - group, k);
      for (i64 row = group; row < end; row += s.rows, s.a += s.rows * s.a_row_stride) {
        s.rows = next_rows(end - row);
        for (i64 col = 0; col < p->cols; col += PANEL) {
          s.b = in_place ? element_at(&p->b, k, col) : panels + col * round_up(s.depth, LANES);
          multiply_strip(p, &s, row, col);
        }
      }
    }
  }
}

// B is used too little to be worth keeping: it streams past once, a few of its rows side by side.
INLINE void multiply_few_rows(const struct product *p) {
  enum { LEAD_BYTES = 16 << 10 };
  const struct window *b = &p->b;
  const i64 lead = scalar_max(STREAM_DEPTH, LEAD_BYTES / (p->cols * b->element_bytes));
  const i64 row_bytes = b->row_stride * b->element_bytes;
  // Such rows share one set of the cache, so each tile would fetch them again. Wide panels hide that.
  const int collides = PANEL * sizeof(float) <= CACHE_LINE && row_bytes % 2048 == 0 && p->rows > TILE_ROWS;
  const i64 block = STREAM_DEPTH * (p->cols > 2 * PANEL ? 1 : 2);
  for (i64 k = 0; k < p->depth; k += block) {
    struct strip s = {.depth = scalar_min(block, p->depth - k), .is_fresh = p->is_fresh && k == 0};
    take_left(p, &s, 0, p->rows, k);
    const float *a = s.a;
    for (i64 col = 0; col < p->cols; col += PANEL) {
      const i64 cols = scalar_min(PANEL, p->cols - col);
      s.b = element_at(b, k, col), s.b_stride = b->row_stride;
      if (!b->is_plain || collides || cols % LANES != 0) {
        b->copy(p->b_scratch, PANEL, s.b, b->row_stride, s.depth, cols);
        s.b = p->b_scratch, s.b_stride = PANEL;
      }
      const char *wanted = element_at(b, k + lead, col);
      const char *end = wanted + (k + lead < p->depth ? cols * b->element_bytes : 0);
      for (i64 row = 0; row < p->rows; row += s.rows, wanted += AHEAD_BYTES) {
        s.rows = next_rows(p->rows - row), s.a = a + row * s.a_row_stride;
        s.ahead = wanted < end ? wanted : (const char *)p, s.ahead_stride = wanted < end ? row_bytes : 0;
        multiply_strip(p, &s, row, col);
      }
      if (wanted < end)
        prefetch_lines(wanted, row_bytes, s.depth, end - wanted);
    }
  }
}

void ptoc_matmul(const struct product *p) {
  if (p->depth == 0 && p->is_fresh)
    for (i64 i = 0; i < p->rows * p->c_stride; i += LANES)
      *(vf *)(p->c + i) = splat_f(0);
  const int was_packed = is_packed(p);
  if (p->kept)
    p->kept->data = 0;
  if (p->rows <= FEW_ROWS && !p->b.is_transposed && !was_packed)
    multiply_few_rows(p);
  else
    multiply_many_rows(p, was_packed);
}
