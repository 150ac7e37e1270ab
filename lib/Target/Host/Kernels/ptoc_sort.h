// Stable sorts of 32-bit keys. Keys first become integers that ascend in the wanted order.
#pragma once

#include "ptoc_memory.h"

// Keys, each with the position that it had at first.
struct entries {
  int *keys, *origins;
};

// NaN sorts above infinity, and the zeros as equals.
INLINE vi ordered(vi bits, int is_float, int descending) {
  if (is_float) {
    const vf x = (vf)bits;
    bits = (vi)where_f(x == x, x + 0.0f, splat_f(NOT_A_NUMBER));
    bits ^= bits >> 31 & __INT_MAX__;
  }
  return bits ^ -descending;
}

// Each entry's place is the number of those that precede it.
OUTLINE const int *sort_by_counting(struct entries from, int *order, i64 count) {
  for (i64 first = 0; first < count; first += LANES) {
    const i64 lanes = scalar_min(LANES, count - first);
    const vi keys = load_i32(from.keys + first, lanes);
    vi places = {0};
    for (i64 i = 0; i < first; ++i)
      places -= from.keys[i] <= keys;
    for (i64 i = 0; i < lanes; ++i)
      places -= (from.keys[first + i] == keys) & (lane_numbers() > (int)i);
    for (i64 i = first; i < count; ++i)
      places -= from.keys[i] < keys;
    for_rolled (i64 i = 0; i < lanes; ++i)
      order[places[i]] = from.origins[first + i];
  }
  return order;
}

// A byte at a time, from the lowest.
OUTLINE const int *sort_by_radix(struct entries from, struct entries to, i64 count) {
  enum { DIGITS = 256 };
  for_rolled (int shift = 0; shift < 32; shift += 8) {
    vi counts[DIGITS / LANES], carry = {0};
    int *const next = (int *)counts;
    for_unrolled (int i = 0; i < DIGITS / LANES; ++i)
      counts[i] = carry;
    for (i64 i = 0; i < count; ++i)
      ++next[(from.keys[i] ^ 1u << 31) >> shift & (DIGITS - 1)];
    for_rolled (int i = 0; i < DIGITS / LANES; ++i)
      counts[i] = scan_i(counts[i], &carry) - counts[i];
    for (i64 i = 0; i < count; ++i) {
      const int key = from.keys[i], place = next[(key ^ 1u << 31) >> shift & (DIGITS - 1)]++;
      to.keys[place] = key, to.origins[place] = from.origins[i];
    }
    const struct entries sorted = to;
    to = from, from = sorted;
  }
  return from.origins;
}

// A key that at least `wanted` keys do not exceed: the greatest of the least keys of that many classes.
INLINE int bound_of_least(const int *keys, i64 length, i64 wanted) {
  const i64 classes = round_up(wanted, LANES);
  vi bounds = splat_i(~__INT_MAX__);
  for (i64 first = 0; first < classes; first += LANES) {
    vi least = splat_i(__INT_MAX__);
    for (i64 i = first; i + LANES <= length; i += classes)
      least = minimum_i(least, load_i32(keys + i, LANES));
    bounds = maximum_i(bounds, least);
  }
  fold_maximum_i(&bounds, 1);
  return bounds[0];
}

// Moves the keys up to `bound` to the front, notes their origins, and returns their number.
INLINE i64 keep_up_to(struct entries line, i64 length, int bound) {
  i64 kept = 0;
  for (i64 first = 0; first < length; first += LANES) {
    const i64 lanes = scalar_min(LANES, length - first);
    unsigned found = lane_bits(load_i32(line.keys + first, lanes) <= bound) & ((1u << lanes) - 1);
    for (; found; found &= found - 1, ++kept) {
      const i64 origin = first + __builtin_ctz(found);
      line.keys[kept] = line.keys[origin], line.origins[kept] = origin;
    }
  }
  return kept;
}

// The `sort` operation.
OUTLINE void sort_lines(int *line, i64 lines, i64 length, i64 count, int is_float, int descending) {
  enum { MOST_COUNTED = 10 * LANES };
  for (; lines > 0; --lines, line += 4 * length) {
    const struct entries own = {line, line + length}, spare = {line + 2 * length, line + 3 * length};
    for (i64 i = 0; i < length; i += LANES) {
      const i64 lanes = scalar_min(LANES, length - i);
      store_i32(line + i, lanes, ordered(load_i32(line + i, lanes), is_float, descending));
    }
    const i64 kept = keep_up_to(own, length, bound_of_least(line, length, count));
    const int *order =
        kept <= MOST_COUNTED ? sort_by_counting(own, spare.origins, kept) : sort_by_radix(own, spare, kept);
    for (i64 i = 0; i < scalar_min(count, kept); i += LANES)
      store_i32(line + i, scalar_min(LANES, length - i), load_i32(order + i, scalar_min(LANES, length - i)));
  }
}
