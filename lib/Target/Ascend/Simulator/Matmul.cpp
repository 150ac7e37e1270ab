#include "Support/ScalarOp.h"
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Lanes.h"

namespace ptoc::sim {
namespace {

/// The sums that stay in registers.
constexpr int64_t BlockRows = 4, BlockCols = 16;

float multiplyAdd(float x, float y, float sum) { return std::fma(x, y, sum); }
uint32_t multiplyAdd(uint32_t x, uint32_t y, uint32_t sum) { return x * y + sum; }

/// `a` has its own pitch; `panel` is k rows of `BlockCols`.
template <class Sum>
void multiplyBlock(const MatrixProduct &product, std::byte *c, const std::byte *a, const std::byte *panel) {
  using Lane = PlainLane<Sum>;
  const int64_t k = product.k, n = product.n, aPitch = product.aPitch;
  Sum sums[BlockRows][BlockCols] = {};
  if (product.accumulate)
    for (int64_t row = 0; row < BlockRows; ++row)
      std::memcpy(sums[row], c + row * n * Lane::Bytes, sizeof sums[row]);
  for (int64_t i = 0; i < k; ++i) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < BlockRows; ++row) {
      const Sum x = Lane::load(a, row * aPitch + i);
#pragma GCC unroll 16
      for (int64_t col = 0; col < BlockCols; ++col)
        sums[row][col] = multiplyAdd(x, Lane::load(panel, i * BlockCols + col), sums[row][col]);
    }
  }
  for (int64_t row = 0; row < BlockRows; ++row)
    std::memcpy(c + row * n * Lane::Bytes, sums[row], sizeof sums[row]);
}

template <class Lane, class Sum>
void multiplyAs(const MatrixProduct &product, std::byte *a, std::byte *panel) {
  const auto widen = [](std::byte *to, const std::byte *from, int64_t count) {
    if constexpr (std::is_same_v<Lane, F16Lane>)
      widenHalves(to, from, count);
    else
      forLanes(count,
               [=](int64_t i) { PlainLane<Sum>::store(to, i, static_cast<Sum>(Lane::load(from, i))); });
  };
  constexpr int64_t SumBytes = sizeof(Sum);
  widen(a, product.a, roundUp(product.m, BlockRows) * product.aPitch);
  for (int64_t col = 0; col < product.n; col += BlockCols) {
    for (int64_t i = 0; i < product.k; ++i)
      widen(panel + i * BlockCols * SumBytes, product.b + (i * product.n + col) * Lane::Bytes, BlockCols);
    for (int64_t row = 0; row < product.m; row += BlockRows)
      multiplyBlock<Sum>(product, product.c + (row * product.n + col) * SumBytes,
                         a + row * product.aPitch * SumBytes, panel);
  }
}

PTOC_VECTORISED void multiplyThrough(const MatrixProduct &product, std::byte *a, std::byte *panel) {
  withLane(product.type, [&]<class Lane>(Lane) {
    if constexpr (FloatLane<Lane>)
      multiplyAs<Lane, float>(product, a, panel);
    else if constexpr (std::is_same_v<Lane, PlainLane<int8_t>>)
      multiplyAs<Lane, uint32_t>(product, a, panel);
  });
}

} // namespace

void multiply(const MatrixProduct &product, std::vector<std::byte> &work) {
  const int64_t panelBytes = product.k * BlockCols * 4,
                leftBytes = roundUp(product.m, BlockRows) * product.aPitch * 4;
  work.resize(std::max<size_t>(work.size(), panelBytes + leftBytes));
  multiplyThrough(product, work.data() + panelBytes, work.data());
}

} // namespace ptoc::sim
