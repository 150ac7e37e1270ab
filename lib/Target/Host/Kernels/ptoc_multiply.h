// Matrix products, C = A B. One call sums each element of C in the order of the depth, however the work is
// blocked. From the inside out:
//
//   a step      multiplies one word of a row of A by one vector of B
//   a panel     is PANEL columns of B; it is "packed" when it has been copied so that its rows adjoin
//   a strip     is up to TILE_ROWS rows of A times a panel, for one block of the depth; its sums, a tile of
//               C, stay in registers throughout
//   a product   walks the strips of each block of the depth, in `multiply_many_rows`, `multiply_few_rows` or
//               `multiply_constant`
//
// A module compiles this once for each kind of product that it has, after defining:
//   MULTIPLY    the function's name
//   GROUP       the elements of the depth that one lane multiplies in a step; if 1, they are converted to f32
//   IS_INTEGER  whether the result is i32
//   TRANSPOSES  whether an operand is ever transposed

#include "ptoc_matmul.h"

enum { TILE_ROWS = 6, PANEL = PANEL_VECTORS * LANES };
// How much one step prefetches for each element of the depth that it covers.
enum { AHEAD_BYTES = LANES > 8 && GROUP == 1 ? 2 * CACHE_LINE : CACHE_LINE };
// The bytes of B may have a bias; see ptoc_words.h.
enum { HAS_BIAS = GROUP == 4 && BYTE_BIAS != 0 };
enum { HAS_NARROW_PANELS = PANEL * sizeof(float) <= CACHE_LINE };
// In floats, of the copy of A. The extra vector keeps its rows in different sets of the cache.
enum { LEFT_PITCH = DEPTH_BLOCK + LANES };
// A plain B that spans no more floats than this stays in the first-level cache, so it is not packed.
enum { LARGEST_UNPACKED = 4096 };
// The steps in a block of the depth that must be packed first.
enum { PACKED_STEPS = 128 };
// How far ahead of the arithmetic a streamed B is fetched.
enum { LEAD_BYTES = 16 << 10 };
// Rows that are a multiple of this many bytes apart compete for the same sets of the cache.
enum { COLLIDING_BYTES = 2048 };

INLINE i64 steps_of(i64 depth) { return (u64)(depth + GROUP - 1) / GROUP; }

INLINE vf multiply_step(vf left, vf right, vf sum) {
#if GROUP == 1
  sum = mul_add(left, right, sum);
#elif GROUP == 2
  __asm__("vdpbf16ps %1, %2, %0" : "+v"(sum) : "v"(left), "v"(right));
#else
  sum = (vf)add_byte_dots((vi)sum, (vi)right, (vi)left);
#endif
  return sum;
}

// Not `splat_f`: a word may look like a signalling NaN.
INLINE vf splat_word(const char *word) {
  int bits;
  __builtin_memcpy(&bits, word, sizeof bits);
  return GROUP == 1 ? splat_f(*(const float *)word) : (vf)splat_i(bits);
}

// Some rows of A times a panel of B, for one block of the depth.
struct strip {
  const char *a;
  i64 a_row_stride, a_depth_stride; // In bytes.
  const float *b;
  i64 b_stride;
  const int *excess; // For each row, what the bias of B's bytes adds to its sums.
  i64 rows, depth;
  int is_fresh;  // The sums start from zero, and not from C.
  float *result; // If not null, they end here, and not in C.
  i64 result_stride;
  // Each step of the depth prefetches AHEAD_BYTES from here on. Spread out like this, fetching hides behind
  // the arithmetic; in bursts it would stall it.
  const char *ahead;
  i64 ahead_stride;
};

// `rows` and `vectors` are constants, so that the loops unroll and `sum` lives in registers. If `packs`, the
// panel is copied to `packed` on the way.
INLINE void multiply_tile(const struct strip *s, const float *b, float *c, i64 c_stride, const int rows,
                          const int vectors, const int packs, float *packed) {
  vf sum[TILE_ROWS][PANEL_VECTORS];
  i64 row_offset[TILE_ROWS] = {0};
  for_unrolled (int r = 1; r < rows; ++r) // Spare rows repeat the last.
    row_offset[r] = row_offset[r - 1] + (r < s->rows ? s->a_row_stride : 0);

  static const vf zeros[PANEL_VECTORS];
  const float *start = s->is_fresh ? (const float *)zeros : c;
  for_unrolled (int r = 0; r < rows; ++r) {
    for_unrolled (int v = 0; v < vectors; ++v)
      sum[r][v] = HAS_BIAS ? (vf)(((const vi *)start)[v] - s->excess[r]) : ((const vf *)start)[v];
    const int has_next_row = !s->is_fresh && r + 1 < s->rows;
    start += has_next_row ? c_stride : 0;
  }

  const char *a = s->a;
  const char *ahead = s->ahead;
  i64 remaining = steps_of(s->depth);
  do {
    vf right[PANEL_VECTORS];
    for_unrolled (int v = 0; v < vectors; ++v)
      right[v] = load_f32(b + v * LANES, LANES);
    for_unrolled (int v = 0; v < vectors && packs; ++v, packed += LANES)
      *(vf *)packed = right[v];
    for_unrolled (int element = 0; element < GROUP; ++element, ahead += s->ahead_stride)
      for_unrolled (int i = 0; i < AHEAD_BYTES; i += CACHE_LINE)
        prefetch(ahead + i);
    for_unrolled (int r = 0; r < rows; ++r) {
      const vf left = splat_word(a + row_offset[r]);
      for_unrolled (int v = 0; v < vectors; ++v)
        sum[r][v] = multiply_step(left, right[v], sum[r][v]);
    }
    a += s->a_depth_stride;
    b += s->b_stride;
  } while (--remaining);

  if (s->result)
    c = s->result, c_stride = s->result_stride;
  const i64 stored_rows = s->rows;
  for_unrolled (int r = 0; r < rows; ++r, c += c_stride)
    if (r < stored_rows)
      for_unrolled (int v = 0; v < vectors; ++v)
        store_f32(c + v * LANES, LANES, sum[r][v]);
}

#define TILE_KERNEL(name, rows, vectors)                                             \
  OUTLINE void name(const struct strip *s, const float *b, float *c, i64 c_stride) { \
    multiply_tile(s, b, c, c_stride, rows, vectors, 0, 0);                           \
  }
TILE_KERNEL(multiply_6_rows, 6, PANEL_VECTORS)
TILE_KERNEL(multiply_4_rows, 4, PANEL_VECTORS)
TILE_KERNEL(multiply_2_rows, 2, PANEL_VECTORS)
TILE_KERNEL(multiply_2_vectors, 6, 2)
TILE_KERNEL(multiply_1_vector, 6, 1)

OUTLINE void multiply_and_pack(const struct strip *s, float *c, i64 c_stride, float *packed) {
  multiply_tile(s, s->b, c, c_stride, TILE_ROWS, PANEL_VECTORS, 1, packed);
}

INLINE void multiply_floats(const struct strip *s, float *c, i64 c_stride, i64 cols) {
  if (cols > PANEL - LANES) {
    if (s->rows > 4)
      multiply_6_rows(s, s->b, c, c_stride);
    else if (s->rows > 2)
      multiply_4_rows(s, s->b, c, c_stride);
    else
      multiply_2_rows(s, s->b, c, c_stride);
    return;
  }
  // The last panel of a row may lack one vector or more.
  i64 done = 0;
  if (PANEL_VECTORS > 2 && cols > LANES) {
    multiply_2_vectors(s, s->b, c, c_stride);
    done = 2 * LANES;
  }
  if (done < cols)
    multiply_1_vector(s, s->b + done, c + done, c_stride);
}

// Without an instruction for i8, a strip is summed in f32 and then added to C. Sums of up to 1024 products of
// bytes are exact in f32.
_Static_assert(DEPTH_BLOCK <= 1024, "");
OUTLINE void multiply_integers(struct strip s, float *c, i64 c_stride, i64 cols) {
  vf sums[TILE_ROWS][PANEL_VECTORS];
  const vi kept_bits = splat_b(!s.is_fresh);
  s.is_fresh = 1;
  multiply_floats(&s, (float *)sums, PANEL, cols);
  for (i64 r = 0; r < s.rows; ++r)
    for (i64 v = 0; v * LANES < cols; ++v) {
      vi *total = (vi *)(c + r * c_stride) + v;
      *total = (*total & kept_bits) + CONVERT(sums[r][v], vi);
    }
}

INLINE void multiply_strip(const struct product *p, const struct strip *s, i64 row, i64 col) {
  float *c = p->c + row * p->c_stride + col;
  if (IS_INTEGER && GROUP == 1)
    multiply_integers(*s, c, p->c_stride, scalar_min(PANEL, p->cols - col));
  else
    multiply_floats(s, c, p->c_stride, scalar_min(PANEL, p->cols - col));
}

// Two tiles of 4 rows are quicker than one of 6 and one of 2.
INLINE i64 next_rows(i64 remaining) {
  return remaining == 7 || remaining == 8 ? 4 : scalar_min(remaining, TILE_ROWS);
}

// Multiplies each row of A by the bias alone. In a transposed A, one vector holds a word of several rows.
INLINE void measure_excess(vi *sums, const struct strip *s, i64 rows, int is_transposed) {
  const i64 lines = is_transposed ? round_up(rows, LANES) / LANES : rows;
  const i64 line_bytes = is_transposed ? (i64)sizeof(vf) : s->a_row_stride;
  const i64 step_bytes = is_transposed ? s->a_depth_stride : (i64)sizeof(vf);
  const i64 end = steps_of(s->depth) * s->a_depth_stride;
  for (i64 line = 0; line < lines; ++line) {
    vf sum = {0};
    for (i64 at = 0; at < end; at += step_bytes) {
      const vf words = *(const unaligned_vf *)(s->a + line * line_bytes + at);
      sum = multiply_step(words, (vf)splat_i(BYTE_BIAS), sum);
    }
    sums[line] = (vi)sum;
  }
  if (!is_transposed)
    fold_add_i(sums, rows);
}

// Points `s` at rows of A. Elements are broadcast one at a time, so rows are read where they are if they need
// no conversion. Where several strips take turns on each panel, a copy keeps them from evicting one another.
OUTLINE void take_left(const struct product *p, struct strip *s, i64 row, i64 rows, i64 k, int takes_turns,
                       vi *excess) {
  const void *from = element_at(&p->a, row, k);
  const int is_transposed = TRANSPOSES && p->a.is_transposed;
  const int needs_no_conversion = GROUP == 1 ? p->a.is_plain : s->depth % (GROUP * LANES) == 0;
  s->a = (const char *)p->a_scratch;
  s->a_depth_stride = sizeof(float);
  s->excess = (const int *)excess;
  if (is_transposed) {
    const i64 pitch = round_up(rows, LANES);
    s->a_row_stride = sizeof(float);
    s->a_depth_stride = pitch * sizeof(float);
    p->a.copy(p->a_scratch, pitch, from, p->a.col_stride, s->depth, rows);
  } else if (!takes_turns && needs_no_conversion) {
    s->a = from;
    s->a_row_stride = p->a.row_stride * p->a.element_bytes;
  } else {
    s->a_row_stride = LEFT_PITCH * sizeof(float);
    p->a.copy(p->a_scratch, LEFT_PITCH, from, p->a.row_stride, rows, s->depth);
  }
  if (HAS_BIAS)
    measure_excess(excess, s, rows, is_transposed);
}

INLINE void advance_left(struct strip *s, i64 rows) {
  s->a += rows * s->a_row_stride;
  s->excess += rows;
}

// A strip always prefetches. With nothing to fetch, it is given an address that is in the cache already.
INLINE void fetch_nothing(struct strip *s, const void *cached) {
  s->ahead = cached;
  s->ahead_stride = 0;
}

INLINE void fetch_from(struct strip *s, const char *start, i64 stride_bytes) {
  s->ahead = start;
  s->ahead_stride = stride_bytes;
}

INLINE void prefetch_lines(const void *start, i64 stride_bytes, i64 lines, i64 bytes) {
  for (const char *line = start; lines > 0; --lines, line += stride_bytes)
    for (i64 i = 0; i < bytes; i += CACHE_LINE)
      prefetch(line + i);
}

// Lays a block of B out as panels: each holds PANEL columns, row after row.
OUTLINE void pack_right(float *to, i64 panel_floats, const struct window *b, i64 k, i64 depth, i64 cols) {
  for (i64 j = 0; j < cols; j += PANEL, to += panel_floats)
    if (TRANSPOSES && b->is_transposed)
      copy_transposed(to, PANEL, b, k, j, depth, scalar_min(PANEL, cols - j), GROUP);
    else
      b->copy(to, PANEL, element_at(b, k, j), b->row_stride, depth, scalar_min(PANEL, cols - j));
}

// Hands the prefetching of a block of B out to some of the strips, evenly. Each takes AHEAD_BYTES of every
// line.
struct backlog {
  const char *next, *end; // What is left of the block's first line.
  i64 stride;             // From one line to the next, in bytes.
  i64 interval, wait;     // The strips from one share to the next, and those until the next is due.
};

INLINE struct backlog backlog_of(const struct window *b, i64 k, i64 depth, i64 cols, i64 strips) {
  const int is_transposed = TRANSPOSES && b->is_transposed;
  const i64 line_bytes = (is_transposed ? depth : cols) * b->element_bytes;
  const char *start = element_at(b, k, 0);
  return (struct backlog){.next = start,
                          .end = start + line_bytes,
                          .stride = (is_transposed ? b->col_stride : b->row_stride) * b->element_bytes,
                          .interval = strips * AHEAD_BYTES / line_bytes};
}

INLINE void take_share(struct backlog *backlog, struct strip *s) {
  if (backlog->next < backlog->end && --backlog->wait <= 0) {
    fetch_from(s, backlog->next, backlog->stride);
    backlog->next += AHEAD_BYTES;
    backlog->wait = backlog->interval;
  }
}

// The first panels of a strip each fetch one row of A for the next. After the last strip comes the next block
// of the depth, or the next tile of rows.
INLINE void fetch_next_left(const struct product *p, struct strip *s, i64 row, i64 k, i64 panel) {
  if (panel >= TILE_ROWS || (TRANSPOSES && p->a.is_transposed))
    return fetch_nothing(s, s);
  if (row >= p->rows && k + s->depth < p->depth)
    row -= p->rows, k += s->depth;
  else if (row >= p->rows)
    k = 0;
  fetch_from(s, element_at(&p->a, row, k), GROUP == 1 ? p->a.element_bytes : 1);
}

// Whether an earlier trip has left all of this B packed in scratch.
INLINE int is_packed(const struct product *p) {
  const struct packing *kept = p->kept;
  return kept && kept->data == p->b.data && kept->row_stride == p->b.row_stride &&
         kept->col_stride == p->b.col_stride && kept->depth == p->depth && kept->cols == p->cols;
}

// A block of B stays in the second-level cache while the rows of A pass it. Blocks that must be packed first
// are short, so that fetching the next hides behind the arithmetic on this one.
INLINE void multiply_many_rows(const struct product *p, int was_packed) {
  // Stores that miss the cache hide behind the arithmetic, as a copy afterwards would not.
  const int writes_result = p->result && p->cols % PANEL == 0 && p->depth > 0 && (GROUP > 1 || !IS_INTEGER);
  const i64 width = round_up(p->cols, PANEL);
  const i64 all_steps = round_up(steps_of(p->depth), LANES);

  // B is read where it lies, or packed block by block, or packed whole and kept for the next trip.
  const int is_small = p->depth * p->b.row_stride <= LARGEST_UNPACKED;
  const int in_place = p->b.is_plain && !p->b.is_transposed && p->cols % LANES == 0 && is_small;
  const int packs = !in_place && !was_packed;
  const int fits_whole = all_steps * width <= p->b_capacity;
  const int keeps = p->kept && (was_packed || p->may_recur) && !in_place && fits_whole;
  if (keeps)
    *p->kept = (struct packing){p->b.data, p->b.row_stride, p->b.col_stride, p->depth, p->cols};

  const i64 steps_in_cache = (BLOCK_FLOATS / width) & -LANES; // Rounded down to a multiple of LANES.
  // The last-level cache keeps up with narrow panels, so once those are packed, longer strips gain more.
  const i64 steps = HAS_NARROW_PANELS && was_packed
                        ? DEPTH_BLOCK
                        : scalar_min(packs ? PACKED_STEPS : DEPTH_BLOCK, steps_in_cache);
  const i64 block = GROUP * steps;
  const i64 panel_steps = keeps ? all_steps : scalar_min(steps, all_steps);
  const i64 strips = scalar_max(1, p->rows / TILE_ROWS) * (width / PANEL);
  vi excess[FEW_ROWS];
  for (i64 k = 0; k < p->depth; k += block) {
    struct strip s = {.b_stride = in_place ? p->b.row_stride : PANEL,
                      .depth = scalar_min(block, p->depth - k),
                      .is_fresh = p->is_fresh && k == 0,
                      .result_stride = p->result_stride};
    float *panels = p->b_scratch + (keeps ? steps_of(k) * PANEL : 0);
    if (packs)
      pack_right(panels, panel_steps * PANEL, &p->b, k, s.depth, p->cols);
    struct backlog backlog = {0};
    if (packs && k + block < p->depth)
      backlog = backlog_of(&p->b, k + block, block, p->cols, strips);
    for (i64 group = 0; group < p->rows; group += FEW_ROWS) {
      const i64 end = scalar_min(p->rows, group + FEW_ROWS);
      take_left(p, &s, group, end - group, k, p->rows <= FEW_ROWS, excess);
      for (i64 row = group; row < end; row += s.rows) {
        s.rows = next_rows(end - row);
        for (i64 col = 0; col < p->cols; col += PANEL) {
          s.b = in_place ? element_at(&p->b, k, col) : panels + col * panel_steps;
          fetch_next_left(p, &s, row + s.rows + col / PANEL, k, col / PANEL);
          take_share(&backlog, &s);
          if (writes_result && k + block >= p->depth)
            s.result = p->result + row * p->result_stride + col;
          multiply_strip(p, &s, row, col);
        }
        advance_left(&s, s.rows);
      }
    }
  }
  if (!writes_result)
    copy_to_result(p);
}

// B is used too little to be worth keeping: it streams past once, a few of its rows side by side.
INLINE void multiply_few_rows(const struct product *p) {
  const struct window *b = &p->b;
  // In rows of B.
  const i64 lead = scalar_max(GROUP * STREAM_DEPTH, LEAD_BYTES / (p->cols * b->element_bytes));
  const i64 row_bytes = b->row_stride * b->element_bytes;
  // Such rows share one set of the cache, so each tile would fetch them again. Wide panels hide that.
  const int collides = HAS_NARROW_PANELS && row_bytes % COLLIDING_BYTES == 0 && p->rows > TILE_ROWS;
  vi excess[FEW_ROWS];
  // The rows of a narrow B are short, so twice as many are taken at once.
  const i64 block = GROUP * STREAM_DEPTH * (p->cols > 2 * PANEL ? 1 : 2);
  for (i64 k = 0; k < p->depth; k += block) {
    struct strip s = {.depth = scalar_min(block, p->depth - k), .is_fresh = p->is_fresh && k == 0};
    take_left(p, &s, 0, p->rows, k, 1, excess);
    for (i64 col = 0; col < p->cols; col += PANEL) {
      const i64 cols = scalar_min(PANEL, p->cols - col);
      s.b = element_at(b, k, col);
      s.b_stride = b->row_stride;
      // The first strip can pack the panel for the others, at no cost.
      const int packs_in_passing =
          collides && b->is_plain && cols == PANEL && next_rows(p->rows) == TILE_ROWS;
      if (!packs_in_passing && (!b->is_plain || collides || cols % LANES != 0)) {
        b->copy(p->b_scratch, PANEL, s.b, b->row_stride, s.depth, cols);
        s.b = p->b_scratch;
        s.b_stride = PANEL;
      }
      // Each strip fetches a piece of this panel's rows further on. What they leave is fetched at the end.
      const char *wanted = element_at(b, k + lead, col);
      const char *end = wanted + (k + lead < p->depth ? cols * b->element_bytes : 0);
      for (i64 row = 0; row < p->rows; row += s.rows) {
        s.rows = next_rows(p->rows - row);
        if (wanted < end)
          fetch_from(&s, wanted, row_bytes);
        else
          fetch_nothing(&s, p);
        if (packs_in_passing && row == 0) {
          multiply_and_pack(&s, p->c + col, p->c_stride, p->b_scratch);
          s.b = p->b_scratch;
          s.b_stride = PANEL;
        } else {
          multiply_strip(p, &s, row, col);
        }
        advance_left(&s, s.rows);
        wanted += AHEAD_BYTES;
      }
      advance_left(&s, -p->rows);
      if (wanted < end)
        prefetch_lines(wanted, row_bytes, s.depth, end - wanted);
    }
  }
}

// A B that lies in a constant argument is packed once for all launches, in the order in which it is read: the
// blocks of the depth, and in each the panels. So it is fetched as one stream.
enum { CONSTANT_BLOCK = GROUP * (PANEL > 16 ? 128 : 256) }; // Of the depth.

INLINE i64 panel_floats_of(i64 depth) { return round_up(steps_of(depth), LANES) * PANEL; }

static void pack_constant(void *packed, const void *product) {
  const struct product *p = product;
  const i64 width = round_up(p->cols, PANEL);
  for (i64 k = 0; k < p->depth; k += CONSTANT_BLOCK) {
    const i64 depth = scalar_min(CONSTANT_BLOCK, p->depth - k);
    pack_right((float *)packed + steps_of(k) * width, panel_floats_of(depth), &p->b, k, depth, p->cols);
  }
}

// Null if there is none. A B that would be widened has none, as its copy would take longer to read.
INLINE const float *packed_constant(const struct product *p) {
  const struct window *b = &p->b;
  if (!p->task->constants || (GROUP == 1 && !b->is_plain) || p->depth * p->cols <= LARGEST_UNPACKED)
    return 0;
  const i64 first = (i64)b->data, last = (i64)element_at(b, p->depth - 1, p->cols - 1);
  const i64 key[9] = {first,   last,  b->row_stride, b->col_stride, p->depth,
                      p->cols, GROUP, PANEL,         CONSTANT_BLOCK};
  const i64 bytes = panel_floats_of(p->depth) * (round_up(p->cols, PANEL) / PANEL) * sizeof(float);
  return p->task->find_packed(p->task->constants, key, bytes, pack_constant, p);
}

// Each panel stays in the first-level cache while the strips pass it.
INLINE void multiply_constant(const struct product *p, const float *packed) {
  // The strips share the fetching evenly.
  const i64 strips = (p->rows + TILE_ROWS - 1) / TILE_ROWS;
  const i64 ahead_stride = (PANEL * sizeof(float) / GROUP + strips - 1) / strips;
  vi excess[CONSTANT_ROWS];
  for (i64 k = 0; k < p->depth; k += CONSTANT_BLOCK) {
    struct strip s = {.b = packed + steps_of(k) * round_up(p->cols, PANEL),
                      .b_stride = PANEL,
                      .depth = scalar_min(CONSTANT_BLOCK, p->depth - k),
                      .is_fresh = p->is_fresh && k == 0};
    fetch_from(&s, (const char *)s.b + LEAD_BYTES, ahead_stride);
    take_left(p, &s, 0, p->rows, k, 0, excess);
    for (i64 col = 0; col < p->cols; col += PANEL, s.b += panel_floats_of(s.depth)) {
      for (i64 row = 0; row < p->rows; row += s.rows) {
        s.rows = next_rows(p->rows - row);
        multiply_strip(p, &s, row, col);
        advance_left(&s, s.rows);
        s.ahead += s.depth * ahead_stride;
      }
      advance_left(&s, -p->rows);
    }
  }
}

// Transposing a B that few rows use would take as long as the product. So the operands change places: the
// rows of A are packed as columns, and the lines of B stream past in the place of rows.
enum { MOST_SWAPPED_ROWS = 32, LEAST_SWAPPED_DEPTH = 256 };

INLINE int is_worth_swapping(const struct product *p) {
  const i64 width = round_up(p->rows, PANEL);
  return TRANSPOSES && GROUP == 1 && !IS_INTEGER && p->b.is_transposed && !p->a.is_transposed &&
         width <= MOST_SWAPPED_ROWS && p->cols >= 4 * width && p->depth >= LEAST_SWAPPED_DEPTH &&
         p->b_capacity >= LEAST_SWAPPED_DEPTH * width;
}

INLINE void multiply_swapped(const struct product *p) {
  const struct window *lines = &p->b;
  const struct window a = {p->a.data, p->a.col_stride, p->a.row_stride, p->a.element_bytes,
                           1,         p->a.is_plain,   p->a.copy};
  const i64 width = round_up(p->rows, PANEL), line_bytes = lines->col_stride * lines->element_bytes;
  const i64 block = scalar_min(p->b_capacity, BLOCK_FLOATS) / width & -LANES;
  for (i64 first = 0; first < p->depth; first += block) {
    const i64 depth = scalar_min(block, p->depth - first), panel_floats = round_up(depth, LANES) * PANEL;
    pack_right(p->b_scratch, panel_floats, &a, first, depth, p->rows);
    for (i64 line = 0; line < p->cols; line += TILE_ROWS) {
      vf sums[TILE_ROWS][MOST_SWAPPED_ROWS / LANES];
      struct strip s = {
          .a_depth_stride = sizeof(float), .b_stride = PANEL, .rows = scalar_min(TILE_ROWS, p->cols - line)};
      for (i64 k = 0; k < depth; k += DEPTH_BLOCK) {
        s.depth = scalar_min(DEPTH_BLOCK, depth - k);
        s.is_fresh = k == 0;
        s.a = element_at(lines, first + k, line);
        s.a_row_stride = line_bytes;
        if (!lines->is_plain) {
          lines->copy(p->a_scratch, LEFT_PITCH, s.a, lines->col_stride, s.rows, s.depth);
          s.a = (const char *)p->a_scratch;
          s.a_row_stride = LEFT_PITCH * sizeof(float);
        }
        // If the lines adjoin, the first panel fetches as much of the next ones as it reads of these.
        const i64 step_bytes = TILE_ROWS * lines->element_bytes;
        fetch_from(&s, (const char *)element_at(lines, first, line + TILE_ROWS) + k * step_bytes, step_bytes);
        for (i64 row = 0; row < p->rows; row += PANEL, s.ahead_stride = 0) {
          s.b = p->b_scratch + row / PANEL * panel_floats + k * PANEL;
          multiply_floats(&s, (float *)sums + row, MOST_SWAPPED_ROWS, scalar_min(PANEL, p->rows - row));
        }
      }
      const int is_fresh = p->is_fresh && first == 0;
      for (i64 row = 0; row < p->rows; ++row)
        for (i64 i = 0; i < s.rows; ++i) {
          float *const c = p->c + row * p->c_stride + line + i;
          *c = is_fresh ? ((float *)sums[i])[row] : *c + ((float *)sums[i])[row];
        }
    }
  }
}

void MULTIPLY(const struct product *p) {
  if (p->depth == 0 && p->is_fresh)
    for (i64 i = 0; i < p->rows * p->c_stride; i += LANES)
      *(vf *)(p->c + i) = splat_f(0);
  const int was_packed = is_packed(p);
  if (p->kept) // The scratch may be overwritten now. `multiply_many_rows` records what it leaves there.
    p->kept->data = 0;
  const int swaps = is_worth_swapping(p);
  const float *constant = !swaps && p->rows > 0 && p->rows <= CONSTANT_ROWS ? packed_constant(p) : 0;
  if (swaps)
    multiply_swapped(p);
  else if (constant)
    multiply_constant(p, constant);
  else if (p->rows <= FEW_ROWS && !p->b.is_transposed && !was_packed)
    multiply_few_rows(p);
  else
    return multiply_many_rows(p, was_packed);
  copy_to_result(p);
}
