#include "Target/Host/Lower/Blocking.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::host {
namespace {

/// A few tiles of this many elements fit the first-level cache together.
constexpr int64_t TileElements = 2048;
/// Inside a task, splitting a tile adds loops and no parallelism.
constexpr int64_t TaskTileElements = 4096;
/// In scratch, a shorter row takes up a whole vector anyway.
constexpr int64_t NarrowestRow = 16;
/// A reduced row up to this long stays in the second-level cache between its sweeps.
constexpr int64_t LongestWholeRow = 32768;
/// So that every thread of a typical machine has work.
constexpr int64_t WantedTrips = 8;
/// In operations.
constexpr size_t LargestPlainReduction = 6;

/// At most `size`; for a constant extent, the size that covers it in equally many pieces most evenly.
int64_t fit(Sym extent, int64_t size, int64_t multiple = 1) {
  const int64_t bound = std::max<int64_t>(extent.range().high, 1);
  if (bound <= size)
    return bound;
  return extent.constant() ? std::min(size, roundUp(ceilDiv(bound, ceilDiv(bound, size)), multiple)) : size;
}

bool transposes(const Op &nest) {
  return llvm::any_of(nest.body(), [](const Op *op) {
    const llvm::ArrayRef<Sym> strides = op->has(trait::Strided) ? StridedOp(op).strides() : std::nullopt;
    return strides.size() >= 2 && strides.drop_back().back() == 1 && strides.back() != 0 &&
           strides.back() != 1;
  });
}

} // namespace

MatmulBlocking::MatmulBlocking(const CpuLevel &cpu)
    : hasDotProducts(cpu.hasDotProducts), panelVectors(cpu.vectorRegisters / 8),
      panel(panelVectors * cpu.lanes), blockFloats(cpu.cacheBytes / 8), dotRows(6 * panelVectors) {}

int64_t MatmulBlocking::groupOf(DType dtype) const {
  return hasDotProducts && (dtype == DType::BF16 || dtype == DType::I8) ? 4 / sizeOf(dtype) : 1;
}

std::vector<VectorTile> chooseVectorTiles(const VectorWork &work) {
  const int64_t elements = work.insideTask ? TaskTileElements : TileElements;
  const auto withCols = [&](int64_t most, int64_t leastRows) {
    const int64_t cols = fit(work.cols, most, 64);
    return VectorTile{fit(work.rows,
                          std::max(leastRows, elements / (cols == 1 ? 1 : std::max(cols, NarrowestRow))),
                          cols == 1 ? 64 : 1),
                      cols};
  };
  const int64_t width = work.cols.range().high;
  switch (work.sweep) {
  case VectorWork::Sweep::Rows: {
    // The threads can share the rows of a reduction, but only the columns of a scatter or a scan.
    const bool isAlone =
        work.outer == 1 && !work.insideTask &&
        llvm::none_of(work.nest.body(), [](const Op *op) { return op->kind == OpKind::Reduce; });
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

Sym shouldShareSweep(const VectorWork &work, VectorTile tile) {
  // A nest that might have many trips pays for both forms in compile time. Only plain reductions are worth
  // it.
  const bool sweepsRows = work.sweep == VectorWork::Sweep::Rows;
  const Sym length = sweepsRows ? work.rows : work.cols, width = sweepsRows ? work.cols : work.rows;
  const Sym trips = work.outer * ceilDiv(width, sweepsRows ? tile.cols : tile.rows);
  if (!trips.isConstant() && !length.isConstant() && work.nest.body().size() > LargestPlainReduction)
    return 0;
  const Sym isLong = lessThan(LongestWholeRow, sweepsRows ? length * min(width, tile.cols) : length);
  return logicalAnd(lessThan(trips, WantedTrips), isLong);
}

MatmulTile chooseMatmulTile(const MatmulWork &work, const CpuLevel &cpu) {
  const MatmulBlocking blocking(cpu);
  // A right operand that is read once wants long runs; one that is kept, all its depth in the cache.
  const bool streams = work.m.range().high <= blocking.fewRows && !transposes(work.nest);
  const int64_t depth =
      std::clamp<int64_t>(work.k.range().high / blocking.groupOf(work.operandType), 1, blocking.depthBlock);
  int64_t m = 96;
  const bool isUsedOnce = work.m.range().high <= m && !work.insideTask && !transposes(work.nest);
  int64_t n = streams ? 1024 : isUsedOnce ? 512 : std::clamp<int64_t>(blocking.blockFloats / depth, 128, 256);
  const auto trips = [&] {
    const auto pieces = [](Sym extent, int64_t size) {
      return ceilDiv(std::min<int64_t>(extent.range().high, 1 << 16), size);
    };
    // Dynamic rows are often few: a model decodes one token at a time.
    return pieces(work.batch, 1) * pieces(work.m.range().low + !work.m.constant(), m) * pieces(work.n, n);
  };
  while (!work.insideTask && trips() < WantedTrips && n > (streams ? 128 : 64))
    n = roundUp(n / 2, 64);
  if (!work.insideTask && work.m.constant() && trips() < WantedTrips)
    m /= 2;
  return {.m = fit(work.m, m, 6), .n = fit(work.n, n / 64 * 64, 64), .k = 0, .rowsFirst = true};
}

} // namespace ptoc::host
