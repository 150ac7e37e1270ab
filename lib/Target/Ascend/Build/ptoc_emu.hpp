// Lets Clang compile PTO-ISA's device headers for the host. It stands for what bisheng has built in: the
// qualifiers, the types and the intrinsics. The headers themselves are not changed.
#pragma once

#include "ptoc_emu_link.hpp"

#include <cstddef>
#include <cstdint>
#include <type_traits>

// The headers tell GM by its qualifier. With `volatile`, so does Clang's instrumentation of scalar accesses.
#define __gm__ volatile
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __tf__
#define __in__
#define __out__
#define __aicore__
#define __global__ __attribute__((visibility("default")))

using half = _Float16;
using bfloat16_t = __bf16;
using float16_t = half;
using float32_t = float;

// As it does for its own cost model, type.hpp then leaves out the attributes that only bisheng knows. It also
// takes bf16 for f16, which is kept from taking effect.
#define __COSTMODEL
#define bfloat16_t ptoc_unused_bfloat16_t
#include <pto/common/type.hpp>
#undef bfloat16_t
#undef __COSTMODEL

// Without forced inlining, instructions on tiles of one type share their code, which halves the build.
#undef PTO_INLINE
#define PTO_INLINE inline

#define PTOC_UNWATCHED __attribute__((no_sanitize("thread"))) inline

namespace ptoc_emu {

extern Link link;

template <class Argument>
constexpr Type typeOf() {
  using T = std::remove_cv_t<std::remove_pointer_t<Argument>>;
  if constexpr (std::is_integral_v<T>)
    return static_cast<Type>(static_cast<int>(Type::I8) + 2 * __builtin_ctz(sizeof(T)) + std::is_unsigned_v<T>);
  return std::is_same_v<T, half>         ? Type::F16
         : std::is_same_v<T, bfloat16_t> ? Type::BF16
         : std::is_same_v<T, float>      ? Type::F32
                                         : Type::Other;
}

template <class T>
PTOC_UNWATCHED uint64_t wordOf(const T &value) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<uintptr_t>(value);
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    return static_cast<uint64_t>(value);
  else
    return __builtin_bit_cast(std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>, value);
}

template <class... Argument>
PTOC_UNWATCHED uint64_t call(const char *name, Argument... arguments) {
  static constexpr Type Types[] = {typeOf<Argument>()..., Type::Other};
  const uint64_t words[] = {wordOf(arguments)..., 0};
  return link.call(link.core, name, words, Types, sizeof...(arguments));
}

/// Comes before each instruction: its number in the module, its buffer in GM, and its tiles' addresses.
PTOC_UNWATCHED void step(int number, __gm__ void *buffer = nullptr, int64_t a = 0, int64_t b = 0,
                         int64_t c = 0, int64_t d = 0, int64_t e = 0) {
  call("begin_instruction", number, buffer, a, b, c, d, e);
}

/// Lives as long as a block runs.
struct Steps {
  void leave() const { call("leave_block"); }
  ~Steps() { leave(); }
};

} // namespace ptoc_emu

#include <pto/common/debug.h>
#undef DEBUG_CHECK
#define DEBUG_CHECK(condition, message)                                                                      \
  ((condition) ? void() : void(::ptoc_emu::call("assertion_failed", #condition, __FILE_NAME__, __LINE__)))

/// A tile holds an offset in its memory. The scalar unit can reach only UB, so only there it needs more.
template <class T>
PTOC_UNWATCHED T *__cce_get_tile_ptr(T *offset) {
  return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(offset) + ptoc_emu::link.ub);
}

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum mem_dsb_t { DSB_ALL, DSB_DDR };
enum atomic_type_t { ATOMIC_S32 };
enum atomic_op_t { ATOMIC_SUM };
enum QuantMode_t {
  NoQuant = ptoc_emu::Unchanged,
  F322F16 = ptoc_emu::ToF16,
  F322BF16 = ptoc_emu::ToBf16,
  // These are only told apart from the others.
  DEQF16,
  VDEQF16,
  REQ8,
  VREQ8,
  QF322B8_PRE,
  VQF322B8_PRE,
  QF322F16_PRE,
  QF322BF16_PRE,
  QF322F32_PRE,
  QF322FP8_PRE,
  QF322HIF8_PRE,
  VQF322F16_PRE,
  VQF322BF16_PRE,
  VQF322F32_PRE,
  VQF322FP8_PRE,
  VQF322HIF8_PRE,
  SHIFTS322S16,
  VSHIFTS322S16,
  QS322BF16_PRE,
  VQS322BF16_PRE,
};

constexpr uint64_t sbitset0(uint64_t bits, int bit) { return bits & ~(uint64_t{1} << bit); }
constexpr uint64_t sbitset1(uint64_t bits, int bit) { return bits | uint64_t{1} << bit; }
template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}

// The headers declare this one themselves, with this type.
inline uint32_t get_block_idx() { return ptoc_emu::call("get_block_idx"); }

// The emulator knows each intrinsic's fields and their widths. One that it does not know fails by name.
#define PTOC_INTRINSIC(name)                                                                                 \
  template <class... Argument>                                                                               \
  PTOC_UNWATCHED uint64_t name(Argument... arguments) {                                                      \
    return ptoc_emu::call(#name, arguments...);                                                              \
  }

PTOC_INTRINSIC(get_block_num)
PTOC_INTRINSIC(get_subblockid)
PTOC_INTRINSIC(set_flag)
PTOC_INTRINSIC(wait_flag)
PTOC_INTRINSIC(pipe_barrier)
PTOC_INTRINSIC(ffts_cross_core_sync)
PTOC_INTRINSIC(wait_flag_dev)
PTOC_INTRINSIC(set_ffts_base_addr)
PTOC_INTRINSIC(dcci)
PTOC_INTRINSIC(dsb)
PTOC_INTRINSIC(get_ctrl)
PTOC_INTRINSIC(set_ctrl)
PTOC_INTRINSIC(trap)
PTOC_INTRINSIC(get_subblockdim)
PTOC_INTRINSIC(ld_dev)
PTOC_INTRINSIC(st_atomic)
PTOC_INTRINSIC(set_st_atomic_cfg)
PTOC_INTRINSIC(set_atomic_none)
PTOC_INTRINSIC(set_atomic_add)
PTOC_INTRINSIC(set_l3d_rpt)

#if __NPU_ARCH__ == 2201
#include "ptoc_emu_a2a3.hpp"
#else
#include "ptoc_emu_a5.hpp"
#endif
