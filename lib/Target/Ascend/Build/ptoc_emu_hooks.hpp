// The part of a library for vendor-emu that is there once, and not once for each kind of core.
#pragma once

#include "ptoc_emu.hpp"

ptoc_emu::Link ptoc_emu::link;

#define PTOC_HOOK extern "C" __attribute__((no_sanitize("thread")))

PTOC_HOOK __attribute__((visibility("default"))) ptoc_emu::Link *ptoc_emu_link_v1() { return &ptoc_emu::link; }

// -fsanitize=thread makes Clang call these before each load and store. Its own library is not linked: they
// show the emulator what the scalar unit does in UB and in GM. The emulator leaves UB's size free on each side
// of it, so a stray access is seen too.
PTOC_HOOK void __tsan_init() {}

#define PTOC_WATCH(access, bytes, isWrite)                                                                   \
  PTOC_HOOK void __tsan_##access(void *at) {                                                                 \
    using ptoc_emu::link;                                                                                    \
    if (reinterpret_cast<uintptr_t>(at) - link.ub + link.ubBytes < 3 * link.ubBytes)                         \
      ptoc_emu::call("scalar_ub", at, bytes, isWrite);                                                       \
  }
#define PTOC_WATCH_GM(access, bytes, isWrite)                                                                \
  PTOC_HOOK void __tsan_##access(void *at) { ptoc_emu::call("scalar_gm", at, bytes, isWrite); }
#define PTOC_WATCH_SIZE(bytes)                                                                               \
  PTOC_WATCH(read##bytes, bytes, false)                                                                      \
  PTOC_WATCH(write##bytes, bytes, true)                                                                      \
  PTOC_WATCH(unaligned_read##bytes, bytes, false)                                                            \
  PTOC_WATCH(unaligned_write##bytes, bytes, true)                                                            \
  PTOC_WATCH_GM(volatile_read##bytes, bytes, false)                                                          \
  PTOC_WATCH_GM(volatile_write##bytes, bytes, true)
PTOC_WATCH_SIZE(1)
PTOC_WATCH_SIZE(2)
PTOC_WATCH_SIZE(4)
PTOC_WATCH_SIZE(8)
PTOC_WATCH_SIZE(16)

/// Clang may move a bf16 by way of an f32, and GCC's library has no function for the way back before GCC 13.
PTOC_HOOK bfloat16_t __truncsfbf2(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const uint16_t rounded = value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  return __builtin_bit_cast(bfloat16_t, rounded);
}
