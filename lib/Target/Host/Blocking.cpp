#include "Target/Host/Blocking.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::host {
namespace {

/// A few tiles of this many elements fit the first-level cache together.
constexpr int64_t TileElements = 2048;
/// Inside a task, splitting a tile adds loops and no parallelism.
constexpr int64_t TaskTileElements = 4096;
/// A reduced row up to this long stays in the second-level cache between its sweeps.
constexpr int64_t LongestWholeRow = 32768;
/// So that every thread of a typical machine has work.
constexpr int64_t WantedTrips = 8;

/// At most `size`; for a constant extent, the size that covers it in equally many pieces most evenly.
int64_t fit(Sym extent, int64_t size, int64_t multiple = 1) {
  const int64_t bound = std::max<int64_t>(extent.range().high, 1);
  if (bound <= size)
    return bound;
  return extent.constant() ? std::min(size, roundUp(ceilDiv(bound, ceilDiv(bound, size)), multiple)) : size;
}

bool transposes(const Op &nest) {
  return llvm::any_of(nest.body(), [](const Op *op) {
    const Attr *strides = op->find("strides");
    return strides && strides->scalars.size() >= 2 && strides->scalars.rbegin()[1] == 1 &&
           strides->scalars.back() != 0 && strides->scalars.back() != 1;
  });
}

} // namespace

MatmulBlocking::MatmulBlocking(const CpuLevel &cpu)
    : panelVectors(cpu.vectorRegisters / 8), panel(panelVectors * cpu.lanes),
      blockFloats(cpu.cacheBytes / 8) {}

std::vector<VectorTile> chooseVectorTiles(const VectorWork &work) {
  const int64_t elements = work.insideTask ? TaskTileElements : TileElements;
  const auto withCols = [&](int64_t most, int64_t leastRows) {
    const int64_t cols = fit(work.cols, most, 64);
    return VectorTile{fit(work.rows, std::max(leastRows, elements / cols), cols == 1 ? 64 : 1), cols};
  };
  const int64_t width = work.cols.range().high;
  switch (work.sweep) {
  case VectorWork::Sweep::Rows: {
    // Then only the columns give the threads their shares.
    const bool isAlone = work.outer == 1 && !work.insideTask;
    return {withCols(isAlone ? std::clamp<int64_t>(width / WantedTrips / 64 * 64, 64, 256) : 256, 128)};
  }
  case VectorWork::Sweep::Cols:
    // A dynamic row may well be short, so a tile has several.
    if (!work.cols.constant())
      return {withCols(LongestWholeRow, 4)};
    return {withCols(width <= LongestWholeRow ? LongestWholeRow : 2 * TileElements, 1)};
  case VectorWork::Sweep::None: break;
  }
  if (transposes(work.nest) && work.rows != 1)
    return {withCols(64, 64)};
  return {withCols(elements, work.cols.constant() ? 1 : 8)};
}

MatmulTile chooseMatmulTile(const MatmulWork &work, const CpuLevel &cpu) {
  const MatmulBlocking blocking(cpu);
  // A right operand that is streamed wants long runs; one that is packed, all its depth in the cache.
  const bool streams = work.m.range().high <= blocking.fewRows && !transposes(work.nest);
  const int64_t depth = std::clamp<int64_t>(work.k.range().high, 1, blocking.depthBlock);
  int64_t m = 96, n = streams ? 1024 : std::clamp<int64_t>(blocking.blockFloats / depth, 128, 256);
  const auto trips = [&] {
    const auto pieces = [](Sym extent, int64_t size) {
      return ceilDiv(std::min<int64_t>(extent.range().high, 1 << 16), size);
    };
    return pieces(work.batch, 1) * pieces(work.m, m) * pieces(work.n, n);
  };
  while (!work.insideTask && trips() < WantedTrips && n > (streams ? 128 : 64))
    n = roundUp(n / 2, 64);
  if (!work.insideTask && trips() < WantedTrips)
    m /= 2;
  return {.m = fit(work.m, m, 6), .n = fit(work.n, n / 64 * 64, 64), .k = 0, .rowsFirst = true};
}

} // namespace ptoc::host
