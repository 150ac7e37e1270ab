// The products that ptoc_groups.h describes. A module compiles this once for each kind of them, after
// defining:
//   MULTIPLY     the function's name
//   GROUP        the elements that share a scale, a multiple of 32
//   SPAN         0 if a code is a byte; else how far an element is from the one in its byte's high nibble
//   FLIP, OFFSET an element is (code ^ FLIP) - OFFSET, where a byte is signed and a nibble is not
//   SCALE        the element type of B's scales

#include "ptoc_target.h"
// With wider vectors, a step would seldom divide the depth.
#if LANES > 8
#undef LANES
#define LANES 8
#endif

#include "ptoc_groups.h"
#include "ptoc_windows.h"

enum { BLOCK = 32, CHUNK = 16, STEP_BLOCKS = LANES / 4, CHUNKS = SPAN ? 1 : 2 };
// Without a dot-product instruction, bytes are multiplied as shorts, and products of nibbles summed in
// shorts.
enum { WIDENS_BYTES = !SPAN && !HAS_BYTE_DOTS, SUMS_SHORTS = SPAN && !HAS_BYTE_DOTS };
enum { CHUNK_PARTS = SPAN || WIDENS_BYTES ? 2 : 1, PARTS = CHUNK_PARTS * CHUNKS };
// By how much a code exceeds its element when it is multiplied.
enum {
  SIGN_BIAS = !SPAN && HAS_BYTE_DOTS && BYTE_DOTS_ARE_MIXED ? 0x80 : 0,
  BIAS = SPAN ? OFFSET : SIGN_BIAS
};
// Up to this many rows, B is read where it lies. For more, it is packed into panels.
enum { MOST_STREAMED_ROWS = 7, STREAMED_BLOCKS = 128, LINES = 4, LEAD_BYTES = 2048 };
enum { PACKED_BLOCKS = 16, TILE_ROWS = 4, TILE_VECTORS = 2, PANEL = TILE_VECTORS * LANES };

#define BYTES_OF(type) __attribute__((vector_size(sizeof(vi)))) type
typedef BYTES_OF(short) shorts;
typedef BYTES_OF(unsigned short) unsigned_shorts;
typedef __attribute__((vector_size(CHUNK), aligned(1))) int chunk;
typedef __attribute__((vector_size(CHUNK), aligned(1))) char chunk_bytes;

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
typedef JOIN(SCALE, _t) scale_t;

// Each gives the sums of the products of neighbours. `multiply_bytes` takes unsigned and signed bytes.
#if ON_AVX
INLINE vi multiply_bytes(vi a, vi b) {
  return (vi)__builtin_ia32_pmaddubsw256((BYTES_OF(char))a, (BYTES_OF(char))b);
}
INLINE vi multiply_shorts(vi a, vi b) { return __builtin_ia32_pmaddwd256((shorts)a, (shorts)b); }
INLINE vi join(chunk first, chunk second) { return __builtin_shufflevector(first, second, EACH_LANE()); }
#else
INLINE vi multiply_bytes(vi a, vi b) {
  const shorts even = (shorts)((unsigned_shorts)b << 8) >> 8, odd = (shorts)b >> 8;
  return (vi)(((shorts)a & 0xff) * even + (shorts)((unsigned_shorts)a >> 8) * odd);
}
INLINE vi multiply_shorts(vi a, vi b) {
#if ON_SSE
  return __builtin_ia32_pmaddwd128((shorts)a, (shorts)b);
#else
  return fit_i16(a) * fit_i16(b) + (a >> 16) * (b >> 16);
#endif
}
INLINE vi join(chunk first, chunk second) { return first; }
#endif

INLINE vi load_chunks(const void *first, const void *second) {
  return join(*(const chunk *)first, *(const chunk *)second);
}

// Up to 16 products of a nibble and a byte fit a short, so a block's can be summed in two of those.
INLINE vi add_sums(vi a, vi b) { return SUMS_SHORTS ? (vi)((unsigned_shorts)a + (unsigned_shorts)b) : a + b; }
INLINE vi add_products(vi sums, vi codes, vi left) {
  if (HAS_BYTE_DOTS)
    return add_byte_dots(sums, codes, left);
  return add_sums(sums, SPAN ? multiply_bytes(codes, left) : multiply_shorts(codes, left));
}
INLINE vi widen_sums(vi sums) { return SUMS_SHORTS ? multiply_shorts(sums, splat_i(0x10001)) : sums; }
INLINE vi finish_sums(vi sums, vi excess) { return BIAS ? widen_sums(sums) - excess : widen_sums(sums); }

// Winograd's inner product: (a0 + b1)(a1 + b0) is a0 b0 + a1 b1, plus the excesses a0 a1 and b0 b1, each of
// which belongs to one operand. It trades half of the multiplications for additions, which more pipes can do.
INLINE vi add_paired_products(vi sums, vi a0, vi a1, vi b0, vi b1) {
  return sums + multiply_shorts((vi)((shorts)a0 + (shorts)b1), (vi)((shorts)a1 + (shorts)b0));
}

// Widened bytes stay in the high halves of their shorts, so their products are 256 times too large.
INLINE void split_bytes(vi *parts, vi bytes) {
  parts[0] = (vi)((unsigned_shorts)bytes << 8), parts[1] = (vi)((unsigned_shorts)bytes & 0xff00);
}
INLINE vi lowered(vi part) { return (vi)((shorts)part >> 8); }

INLINE void split_codes(vi *parts, vi codes) {
  codes ^= (int)((FLIP ^ SIGN_BIAS) * (SPAN ? 0x11111111u : 0x01010101u));
  if (SPAN)
    parts[0] = codes & 0x0f0f0f0f, parts[1] = (vi)((unsigned_shorts)codes >> 4) & 0x0f0f0f0f;
  else if (WIDENS_BYTES)
    split_bytes(parts, codes);
  else
    parts[0] = codes;
}

// Within each chunk.
INLINE void transpose_fours(vi *x) {
  const vi a = SHUFFLE(x[0], x[1], ZIP_LOW), b = SHUFFLE(x[0], x[1], ZIP_HIGH);
  const vi c = SHUFFLE(x[2], x[3], ZIP_LOW), d = SHUFFLE(x[2], x[3], ZIP_HIGH);
  x[0] = SHUFFLE(a, c, PAIRS_LOW), x[1] = SHUFFLE(a, c, PAIRS_HIGH);
  x[2] = SHUFFLE(b, d, PAIRS_LOW), x[3] = SHUFFLE(b, d, PAIRS_HIGH);
}

// Lane i of each chunk becomes the sum of that chunk of x[i].
INLINE vi sum_fours(const vi *x) {
  const vi a = add_sums(SHUFFLE(x[0], x[1], ZIP_LOW), SHUFFLE(x[0], x[1], ZIP_HIGH));
  const vi b = add_sums(SHUFFLE(x[2], x[3], ZIP_LOW), SHUFFLE(x[2], x[3], ZIP_HIGH));
  return add_sums(SHUFFLE(a, b, PAIRS_LOW), SHUFFLE(a, b, PAIRS_HIGH));
}

INLINE u64 group_of(u64 block) { return block / (GROUP / BLOCK); }

// A step of a row of A, in the order of B's parts. All lanes of a chunk have the same excess and scale.
struct left_step {
  vi parts[PARTS];
  vi excess; // What BIAS, or `add_paired_products`, adds to a block's sum.
  vf scale;
};

#define EVERY_SECOND(i) i, i + 2, i + 4, i + 6, i + 8, i + 10, i + 12, i + 14
INLINE void read_left_block(chunk *halves, const char *row, i64 pitch, u64 block) {
  enum { RUN = SPAN > CHUNK ? SPAN : CHUNK };
  const u64 inner = block % (GROUP / BLOCK) * CHUNK;
  const char *start = row + group_of(block) * pitch + inner / RUN * 2 * RUN + inner % RUN;
  const chunk_bytes a = *(const chunk_bytes *)start, b = *(const chunk_bytes *)(start + RUN);
  halves[0] = (chunk)(SPAN == 1 ? __builtin_shufflevector(a, b, EVERY_SECOND(0), EVERY_SECOND(16)) : a);
  halves[1] = (chunk)(SPAN == 1 ? __builtin_shufflevector(a, b, EVERY_SECOND(1), EVERY_SECOND(17)) : b);
}

INLINE chunk splat_chunk(const float *x) { return *(const int *)x - (chunk){0}; }

// Each row takes `pitch` steps. A last step that is short repeats its block.
OUTLINE void prepare_left(struct left_step *to, i64 pitch, const struct grouped_product *p, i64 first,
                          i64 end) {
  for (i64 row = 0; row < p->rows; ++row, to += pitch) {
    const char *from = p->a + row * p->a_stride;
    const float *scales = p->a_scales + row * p->a_scales_stride;
    struct left_step *step = to;
    for (i64 block = first; block < end; block += STEP_BLOCKS, ++step) {
      const i64 next = scalar_min(block + 1, end - 1);
      chunk own[2], other[2];
      read_left_block(own, from, p->a_pitch, block), read_left_block(other, from, p->a_pitch, next);
      vi sums = {0};
      for_unrolled (int half = 0; half < 2; ++half) {
        const vi bytes = join(own[half], other[half]);
        vi parts[2];
        split_bytes(parts, bytes);
        if (WIDENS_BYTES) {
          step->parts[CHUNKS * half] = lowered(parts[0]), step->parts[CHUNKS * half + 1] = lowered(parts[1]);
          sums = add_products(sums, lowered(parts[0]), lowered(parts[1]));
        } else {
          step->parts[half] = bytes;
          sums = add_products(sums, splat_i(0x01010101), bytes);
        }
      }
      if (BIAS || WIDENS_BYTES)
        step->excess = widen_sums(sum_fours((vi[]){sums, sums, sums, sums})) * (WIDENS_BYTES ? 1 : BIAS);
      step->scale = (vf)join(splat_chunk(scales + group_of(block)), splat_chunk(scales + group_of(next)));
    }
  }
}

// The scales of LINES lines of B: a chunk for each group from `first` on, in the order that `scales_at`
// knows.
struct line_scales {
  vi transposed[STREAMED_BLOCKS / LANES + 1][LINES];
};

INLINE const void *scales_at(const struct line_scales *scales, u64 group) {
  return (const chunk *)&scales->transposed[group / LANES][group % 4] + group % LANES / 4;
}

OUTLINE vf load_last_scales(const scale_t *from, i64 count) { return JOIN(load_, SCALE)(from, count); }

// Lines past the last repeat it. Whole vectors may reach into the next line, but never past the last.
INLINE void read_scales(struct line_scales *to, const struct grouped_product *p, i64 line, i64 first,
                        i64 end) {
  const scale_t *const all = p->b_scales;
  const scale_t *const limit = all + (p->cols - 1) * p->b_scales_stride + (u64)p->depth / GROUP;
  const int lie_among_codes =
      p->b_scales_stride * sizeof(scale_t) == p->b_stride; // And are fetched with those.
  const scale_t *lines[LINES];
  for_unrolled (int i = 0; i < LINES; ++i)
    lines[i] = all + scalar_min(line + i, p->cols - 1) * p->b_scales_stride + first;
  for (u64 g = 0; g < end - first; g += LANES) {
    vi x[LINES];
    const int is_whole = lines[LINES - 1] + g + LANES <= limit;
    for_unrolled (int i = 0; i < LINES; ++i) {
      if (!lie_among_codes)
        __builtin_prefetch(lines[i] + g + 8 * LINES * p->b_scales_stride);
      x[i] = (vi)(__builtin_expect(is_whole, 1)
                      ? JOIN(load_, SCALE)(lines[i] + g, LANES)
                      : load_last_scales(lines[i] + g, scalar_min(LANES, end - first - g)));
    }
    transpose_fours(x);
    for_unrolled (int i = 0; i < LINES; ++i)
      to->transposed[g / LANES][i] = x[i];
  }
}

// Where a step prefetches: LINES addresses from `next` on, which then moves on by a `step`.
struct lookahead {
  const char *next;
  i64 line, step;
};

// For `steps` steps of `step_bytes` in each line. Short lines that all but adjoin are fetched as one run.
INLINE struct lookahead lookahead_of(i64 line_stride, i64 steps, i64 step_bytes) {
  if (line_stride >= PAGE_BYTES || line_stride > 2 * steps * step_bytes)
    return (struct lookahead){.line = line_stride, .step = step_bytes};
  return (struct lookahead){.line = line_stride / steps, .step = LINES * line_stride / steps};
}

// One step of LINES lines of B. `second` is the distance in blocks of the step's other block.
INLINE vf multiply_step(const struct left_step *left, const char *const *lines, i64 at,
                        struct lookahead ahead, const int second) {
  vi sums[LINES];
  for_unrolled (int i = 0; i < LINES; ++i) {
    const char *codes = lines[i] + at;
    __builtin_prefetch(ahead.next + i * ahead.line);
    vi parts[PARTS];
    for_unrolled (int c = 0; c < CHUNKS; ++c)
      split_codes(parts + CHUNK_PARTS * c,
                  SPAN && second ? (vi) * (const unaligned_vf *)codes
                                 : load_chunks(codes + c * CHUNK, codes + (c + second * CHUNKS) * CHUNK));
    sums[i] = splat_i(0);
    for_unrolled (int part = 0; part < PARTS; ++part)
      sums[i] = add_products(sums[i], parts[part], left->parts[part]);
  }
  const vi dots = finish_sums(sum_fours(sums), left->excess);
  return CONVERT(WIDENS_BYTES ? dots >> 8 : dots, vf) * left->scale;
}

// The lanes lie along the depth, and B streams past once.
INLINE void multiply_few_rows(const struct grouped_product *p, i64 first, i64 end) {
  enum { PITCH = STREAMED_BLOCKS / STEP_BLOCKS + 1, BLOCK_BYTES = CHUNKS * CHUNK };
  struct left_step *const left = (struct left_step *)p->scratch;
  _Static_assert(MOST_STREAMED_ROWS * PITCH * sizeof *left <= GROUPED_SCRATCH_BYTES, "");
  prepare_left(left, PITCH, p, first, end);
  const i64 lines_bytes = scalar_max(LINES * p->b_stride, 1), group = group_of(first);
  const i64 lead =
      (unsigned)LEAD_BYTES / (unsigned)scalar_min(lines_bytes, LEAD_BYTES + 1) * lines_bytes + lines_bytes;
  struct lookahead ahead =
      lookahead_of(p->b_stride, (end - first + STEP_BLOCKS - 1) / STEP_BLOCKS, STEP_BLOCKS * BLOCK_BYTES);
  struct line_scales scales;
  for (i64 line = 0; line < p->cols; line += LINES) {
    read_scales(&scales, p, line, group, group_of(end - 1) + 1);
    const char *lines[LINES];
    for_unrolled (int i = 0; i < LINES; ++i)
      lines[i] = p->b + scalar_min(line + i, p->cols - 1) * p->b_stride;
    for (i64 row = 0; row < p->rows; ++row) {
      const struct left_step *step = left + row * PITCH;
      vf total = {0};
      i64 block = first;
      ahead.next = lines[0] + first * BLOCK_BYTES + lead;
      for (; block + STEP_BLOCKS <= end; block += STEP_BLOCKS, ++step, ahead.next += ahead.step)
        total = mul_add(multiply_step(step, lines, block * BLOCK_BYTES, ahead, STEP_BLOCKS - 1),
                        (vf)load_chunks(scales_at(&scales, group_of(block) - group),
                                        scales_at(&scales, group_of(block + STEP_BLOCKS - 1) - group)),
                        total);
      if (STEP_BLOCKS > 1 && block < end) {
        const void *last = scales_at(&scales, group_of(block) - group);
        const vf scaled =
            multiply_step(step, lines, block * BLOCK_BYTES, ahead, 0) * (vf)load_chunks(last, last);
        total += (vf)((vi)scaled & first_lanes(LINES));
      }
      typedef __attribute__((vector_size(CHUNK))) float four;
      four *const c = (four *)(p->c + row * p->c_stride + line);
      four sum = __builtin_shufflevector(total, total, 0, 1, 2, 3);
      if (STEP_BLOCKS > 1)
        sum += __builtin_shufflevector(total, total, LANES - 4, LANES - 3, LANES - 2, LANES - 1);
      *c = first == 0 ? sum : *c + sum;
    }
  }
}

// A block of PANEL lines of B. Each lane of `words` holds a word of one line.
struct packed_block {
  vi words[PARTS][4][TILE_VECTORS];
  vf scales[TILE_VECTORS];
  vi shortfall[TILE_VECTORS]; // If WIDENS_BYTES: the excess of each line, negated.
};

OUTLINE void pack_right(struct packed_block *to, const struct grouped_product *p, i64 line, i64 first,
                        i64 end) {
  const i64 group = group_of(first);
  for_rolled (int v = 0; v < TILE_VECTORS; ++v, line += LANES) {
    struct line_scales scales[STEP_BLOCKS];
    for_rolled (int i = 0; i < STEP_BLOCKS; ++i)
      read_scales(scales + i, p, line + i * LINES, group, group_of(end - 1) + 1);
    const char *lines[LANES];
    for_unrolled (int i = 0; i < LANES; ++i)
      lines[i] = p->b + scalar_min(line + i, p->cols - 1) * p->b_stride;
    for (i64 block = first; block < end; ++block) {
      struct packed_block *const packed = to + (block - first);
      vi excess = {0};
      for_rolled (int c = 0; c < CHUNKS; ++c) {
        const i64 at = (block * CHUNKS + c) * CHUNK;
        vi words[4];
        for_unrolled (int i = 0; i < 4; ++i)
          words[i] = load_chunks(lines[i] + at, lines[LANES - 4 + i] + at);
        transpose_fours(words);
        for_unrolled (int word = 0; word < 4; ++word) {
          vi parts[2];
          split_codes(parts, words[word]);
          for_unrolled (int i = 0; i < CHUNK_PARTS; ++i)
            packed->words[CHUNK_PARTS * c + i][word][v] = WIDENS_BYTES ? lowered(parts[i]) : parts[i];
          if (WIDENS_BYTES)
            excess = add_products(excess, lowered(parts[0]), lowered(parts[1]));
        }
      }
      packed->shortfall[v] = -excess;
      const i64 own = group_of(block) - group;
      packed->scales[v] = (vf)load_chunks(scales_at(scales, own), scales_at(scales + STEP_BLOCKS - 1, own));
    }
  }
}

enum { PACKED_PITCH = PACKED_BLOCKS / STEP_BLOCKS + 1 };

// Adds to `totals`. Each block prefetches a cache line, from `ahead` on.
OUTLINE void multiply_tile(vf totals[TILE_ROWS][TILE_VECTORS], const struct left_step *left,
                           const struct packed_block *right, u64 blocks, const char *ahead) {
  for (u64 block = 0; block < blocks; ++block, ++right) {
    // From here, the first lane of each field is that of this block.
    const struct left_step *const own =
        (const void *)((const chunk *)(left + block / STEP_BLOCKS) + block % STEP_BLOCKS);
#define LANE(row, field, lane) splat_i(((const int *)&own[row * PACKED_PITCH].field)[lane])
    prefetch(ahead + block * CHUNKS * CHUNK);
    vi sums[TILE_ROWS][TILE_VECTORS] = {0};
    for_unrolled (int r = 0; r < TILE_ROWS && WIDENS_BYTES; ++r)
      for_unrolled (int v = 0; v < TILE_VECTORS; ++v)
        sums[r][v] = right->shortfall[v] - LANE(r, excess, 0);
    for_unrolled (int part = 0; part < PARTS; part += 1 + WIDENS_BYTES)
      for_unrolled (int word = 0; word < 4; ++word)
        for_unrolled (int r = 0; r < TILE_ROWS; ++r) {
          const vi x = LANE(r, parts[part], word), partner = LANE(r, parts[part + WIDENS_BYTES], word);
          for_unrolled (int v = 0; v < TILE_VECTORS; ++v) {
            const vi codes = right->words[part][word][v];
            sums[r][v] = WIDENS_BYTES ? add_paired_products(sums[r][v], x, partner, codes,
                                                            right->words[part + WIDENS_BYTES][word][v])
                                      : add_products(sums[r][v], codes, x);
            __asm__("" : "+" REGISTER(sums[r][v])); // Or the compiler would regroup the sums, and spill them.
          }
        }
    for_unrolled (int r = 0; r < TILE_ROWS; ++r)
      for_unrolled (int v = 0; v < TILE_VECTORS; ++v) {
        const vf dots = CONVERT(finish_sums(sums[r][v], LANE(r, excess, 0)), vf);
        totals[r][v] = mul_add(dots * (vf)LANE(r, scale, 0), right->scales[v], totals[r][v]);
      }
#undef LANE
  }
}

// The lanes lie across the lines of B. A panel of those stays in the first-level cache while A passes it.
INLINE void multiply_many_rows(const struct grouped_product *p, i64 first, i64 end) {
  struct packed_block *const right = (struct packed_block *)p->scratch;
  struct left_step *const left = (struct left_step *)(right + PACKED_BLOCKS);
  _Static_assert(PACKED_BLOCKS * sizeof *right + GROUPED_ROWS * PACKED_PITCH * sizeof *left <=
                     GROUPED_SCRATCH_BYTES,
                 "");
  prepare_left(left, PACKED_PITCH, p, first, end);
  for (i64 i = p->rows * PACKED_PITCH; i < round_up(p->rows, TILE_ROWS) * PACKED_PITCH; ++i)
    left[i].scale = splat_f(0); // What is left there might be slow to multiply.
  for (i64 line = 0; line < p->cols; line += PANEL) {
    pack_right(right, p, line, first, end);
    for (i64 row = 0; row < p->rows; row += TILE_ROWS) {
      vf totals[TILE_ROWS][TILE_VECTORS];
      for_unrolled (int r = 0; r < TILE_ROWS; ++r)
        for_unrolled (int v = 0; v < TILE_VECTORS; ++v)
          totals[r][v] = splat_f(0);
      // Each tile fetches one line of the next panel.
      const char *ahead = p->b + (line + PANEL + row / TILE_ROWS) * p->b_stride + first * CHUNKS * CHUNK;
      multiply_tile(totals, left + row * PACKED_PITCH, right, end - first, ahead);
      for (i64 r = 0; r < scalar_min(TILE_ROWS, p->rows - row); ++r)
        for_unrolled (int v = 0; v < TILE_VECTORS; ++v) {
          vf *const c = (vf *)(p->c + (row + r) * p->c_stride + line) + v;
          *c = first == 0 ? totals[r][v] : *c + totals[r][v];
        }
    }
  }
}

void MULTIPLY(const struct grouped_product *p) {
  const int streams = p->rows <= MOST_STREAMED_ROWS;
  const i64 blocks = p->depth / BLOCK, most = streams ? STREAMED_BLOCKS : PACKED_BLOCKS;
  for (i64 first = 0; first < blocks; first += most)
    if (streams)
      multiply_few_rows(p, first, scalar_min(blocks, first + most));
    else
      multiply_many_rows(p, first, scalar_min(blocks, first + most));
}
