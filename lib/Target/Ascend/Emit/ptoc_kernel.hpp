// Shorthand for the kernels that ptoc generates. Build them with -fwrapv: their integers wrap.
#pragma once

#include "ptoc_table.hpp"

#include <cstdint>
#include <type_traits>

#include <pto/pto-inst.hpp>

#ifdef __CPU_SIM
#include "ptoc_cpu_sim.hpp"
#endif

// bisheng reads each file once for cube cores, once for vector cores and once for the host.
#if defined(__DAV_CUBE__) || defined(__DAV_VEC__)
#include "ptoc_scalar.hpp"

namespace ptoc_kernel {

using namespace pto;

// Tiles: element type, capacity, valid extents.

template <class T, int Rows, int Cols, int ValidRows = Rows, int ValidCols = Cols>
using VecTile = Tile<TileType::Vec, T, Rows, Cols, BLayout::RowMajor, ValidRows, ValidCols>;
template <class T, int Rows, int Cols, int ValidRows = Rows, int ValidCols = Cols>
using ColumnTile = Tile<TileType::Vec, T, Rows, Cols, BLayout::ColMajor, ValidRows, ValidCols>;
template <class T, int Rows, int Cols, int ValidRows = Rows, int ValidCols = Cols>
using NzTile = Tile<TileType::Mat, T, Rows, Cols, BLayout::ColMajor, ValidRows, ValidCols, SLayout::RowMajor>;
template <class T, int Rows, int Cols, int ValidRows = Rows, int ValidCols = Cols>
using ZnTile = Tile<TileType::Mat, T, Rows, Cols, BLayout::RowMajor, ValidRows, ValidCols, SLayout::ColMajor>;

// Windows of GM: the first element, the length of a contiguous line, then extents and strides, outermost
// first.

using MatrixShape = Shape<1, 1, 1, DYNAMIC, DYNAMIC>;
using RowStrides = Stride<DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC, 1>;

template <class T>
AICORE inline auto gmRows(__gm__ T *first, int length, int rows, int stride) {
  return GlobalTensor<T, MatrixShape, RowStrides>(first, MatrixShape(rows, length),
                                                  RowStrides(0, 0, 0, stride));
}

template <class T>
AICORE inline auto gmRows(__gm__ T *first, int length, int n0, int s0, int n1, int s1, int n2, int s2, int n3,
                          int s3) {
  using Extents = Shape<DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC>;
  return GlobalTensor<T, Extents, RowStrides>(first, Extents(n0, n1, n2, n3, length),
                                              RowStrides(s0, s1, s2, s3));
}

template <class T>
AICORE inline auto gmColumns(__gm__ T *first, int length, int cols, int stride) {
  using Strides = Stride<DYNAMIC, DYNAMIC, DYNAMIC, 1, DYNAMIC>;
  return GlobalTensor<T, MatrixShape, Strides, Layout::DN>(first, MatrixShape(length, cols),
                                                           Strides(0, 0, 0, stride));
}

/// In the format NZ. One DMA counts the gap between panels in 16 bits, so panels that lie further apart go on
/// the outermost axis, over which the headers loop.
template <class T>
AICORE inline auto gmPanels(__gm__ T *first, int rows, int panels, int stride) {
  constexpr int BoxRows = 16, Width = 32 / sizeof(T);
  using Extents = Shape<DYNAMIC, DYNAMIC, DYNAMIC, BoxRows, Width>;
  using Strides = Stride<DYNAMIC, DYNAMIC, BoxRows * Width, Width, 1>;
  const bool isFar = stride / Width - rows > UINT16_MAX;
  return GlobalTensor<T, Extents, Strides, Layout::NZ>(
      first, Extents(isFar ? panels : 1, isFar ? 1 : panels, rows / BoxRows),
      Strides(stride, isFar ? rows * Width : stride));
}

#ifdef __CPU_SIM
inline bfloat16_t toBf16(float value) { return static_cast<bfloat16_t>(value); }
inline float fromBf16(bfloat16_t value) { return static_cast<float>(value); }
#else
// On bits, so as not to ask bf16 arithmetic of the scalar unit.
AICORE inline bfloat16_t toBf16(float value) {
  const uint32_t bits = __builtin_bit_cast(uint32_t, value);
  const uint16_t rounded = value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  return __builtin_bit_cast(bfloat16_t, rounded);
}
AICORE inline float fromBf16(bfloat16_t value) {
  return __builtin_bit_cast(float, uint32_t{__builtin_bit_cast(uint16_t, value)} << 16);
}
#endif

/// For ffts_cross_core_sync: one signal on flag `id`, in mode 2, which joins a cube core and its vector
/// cores.
AICORE inline uint16_t groupMessage(int id) { return 1 | 2 << 4 | id << 8; }

// Checks.

/// What a core tells the host.
struct Report {
  __gm__ int64_t *words;
  int64_t task = 0; ///< The offset of the one that is running.
  bool failed = false;

  /// Keeps only the core's first failure.
  template <class... Value>
  AICORE void fail(int check, Value... values) {
    if (failed)
      return;
    failed = true;
    words[ptoc_table::FailedTask] = task;
    words[ptoc_table::FailedCheck] = check;
    [[maybe_unused]] int next = ptoc_table::Values;
    (put(next++, values), ...);
  }

  template <class Value>
  AICORE void put(int word, Value value) {
    if constexpr (std::is_same_v<Value, float>)
      words[word] = __builtin_bit_cast(uint32_t, value);
    else
      words[word] = value;
  }
};

/// The flags between two pipes, in a block that a failed check may leave early. No flag outlives the block.
template <pipe_t From, pipe_t To>
class Flags {
public:
  AICORE void set(int id) {
    pending |= 1U << id;
    set_flag(From, To, static_cast<event_t>(id));
  }
  AICORE void wait(int id) {
    pending &= ~(1U << id);
    wait_flag(From, To, static_cast<event_t>(id));
  }
  AICORE ~Flags() {
    for (int id = 0; pending != 0; ++id)
      if (pending >> id & 1)
        wait(id);
  }

private:
  uint32_t pending = 0;
};

} // namespace ptoc_kernel
#endif
