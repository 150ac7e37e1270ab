// What only the kernels for A5 use: its signals within a group, and the scales of its products.
#pragma once

#include "ptoc_kernel.hpp"

#if defined(__DAV_CUBE__) || defined(__DAV_VEC__)
namespace ptoc_kernel {

#ifdef __CPU_SIM
template <pipe_t From>
void signalGroup(int id) {
  ffts_cross_core_sync(From, groupMessage(id));
}
inline void waitGroup(int id) { wait_flag_dev(id); }
#else
/// A cube core has a flag of its own for each of its vector cores. Those of the second are this far on.
constexpr int SecondHalfFlags = 16;

template <pipe_t From>
AICORE inline void signalGroup(int id) {
  set_intra_block(From, id);
#ifdef __DAV_CUBE__
  set_intra_block(From, id + SecondHalfFlags);
#endif
}
AICORE inline void waitGroup(int id) {
  wait_intra_block(PIPE_S, id);
#ifdef __DAV_CUBE__
  wait_intra_block(PIPE_S, id + SecondHalfFlags);
#endif
}
#endif

// Scales in L1.

template <class T, int Rows, int Cols, int ValidRows, int ValidCols>
using LeftScalesTile = Tile<TileType::Mat, T, Rows, Cols, BLayout::RowMajor, ValidRows, ValidCols,
                            SLayout::RowMajor, TileConfig::fractalMxSize>;
template <class T, int Rows, int Cols, int ValidRows, int ValidCols>
using RightScalesTile = Tile<TileType::Mat, T, Rows, Cols, BLayout::ColMajor, ValidRows, ValidCols,
                             SLayout::ColMajor, TileConfig::fractalMxSize>;

/// A window of GM whose elements are pairs of scales.
template <Layout Order>
AICORE inline auto gmScales(__gm__ int16_t *first, int length, int lines, int stride) {
  using Extents = Shape<1, 1, DYNAMIC, DYNAMIC, 2>;
  using Strides = Stride<DYNAMIC, DYNAMIC, DYNAMIC, 2, 1>;
  return GlobalTensor<float8_e8m0_t, Extents, Strides, Order>(
      reinterpret_cast<__gm__ float8_e8m0_t *>(first), Extents(lines, length), Strides(0, 0, 2 * stride));
}

#ifdef __CPU_SIM
/// The CPU simulator multiplies 8-bit floats only if they have scales.
constexpr auto TMATMUL_ACC = []<class Left>(auto &total, auto &before, Left &left, auto &right) {
  if constexpr (sizeof(typename Left::DType) > 1 || std::is_integral_v<typename Left::DType>)
    pto::TMATMUL_ACC(total, before, left, right);
  else
    cpu_sim::forEachValid(total, [&](int row, int col) {
      float sum = before.GetElement(row, col);
      for (int k = 0; k < left.GetValidCol(); ++k)
        sum += static_cast<float>(left.GetElement(row, k) * right.GetElement(k, col));
      total.SetElement(row, col, sum);
    });
};
constexpr auto TMATMUL = []<class Left>(auto &total, Left &left, auto &right) {
  if constexpr (sizeof(typename Left::DType) > 1 || std::is_integral_v<typename Left::DType>) {
    pto::TMATMUL(total, left, right);
  } else {
    cpu_sim::forEachValid(total, [&](int row, int col) { total.SetElement(row, col, 0); });
    TMATMUL_ACC(total, total, left, right);
  }
};
#endif

} // namespace ptoc_kernel
#endif
