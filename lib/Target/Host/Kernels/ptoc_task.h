// What a block is called with, and its scalar arithmetic. Like every file here, this includes no system
// header, and expects -fwrapv, -fno-strict-aliasing and -ffp-contract=off.
#pragma once

typedef __INT64_TYPE__ i64;
typedef __UINT64_TYPE__ u64;

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline, unused))
#define for_unrolled _Pragma("GCC unroll 16") for
#define for_rolled _Pragma("GCC unroll 1") for
#define EXPORT __attribute__((visibility("default")))

enum { CACHE_LINE = 64 };

struct task {
  char *const *buffers;
  const i64 *buffer_bytes;
  const i64 *scalars;
  i64 begin, end;
  char *scratch;
  i64 stream_bytes;
  i64 resumed;
  int (*is_stop_requested)(void *);
  void *stop_check;
  const void *constants;
  const void *(*find_packed)(const void *constants, const i64 key[9], i64 bytes,
                             void (*pack)(void *to, const void *product), const void *product);
};

// Opens each trip of a loop, so that the caller can end a long task. `trips` counts those of all loops.
enum { TRIPS_BETWEEN_CHECKS = 64 };
#define RETURN_IF_STOPPED()                                                                                  \
  if (__builtin_expect(++trips % TRIPS_BETWEEN_CHECKS == 0, 0) && task->is_stop_requested(task->stop_check)) \
  return

INLINE float float_of_bits(unsigned bits) {
  float value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

INLINE i64 scalar_min(i64 a, i64 b) { return a < b ? a : b; }
INLINE i64 scalar_max(i64 a, i64 b) { return a > b ? a : b; }
INLINE i64 scalar_div(i64 a, i64 b) {
  return b == 0 || b == -1 ? a * b : a / b - (a % b != 0 && (a < 0) != (b < 0));
}
INLINE i64 scalar_mod(i64 a, i64 b) { return b == 0 ? 0 : a - scalar_div(a, b) * b; }
INLINE i64 scalar_shl(i64 a, i64 b) { return (u64)b < 64 ? (i64)((u64)a << b) : 0; }
INLINE i64 scalar_shr(i64 a, i64 b) { return a >> ((u64)b < 64 ? b : 63); }
INLINE i64 scalar_bit_width(i64 a) { return a > 0 ? 64 - __builtin_clzll(a) : 0; }
INLINE i64 round_up(i64 a, i64 power_of_two) { return (a + power_of_two - 1) & -power_of_two; }
