#include "Target/Host/Lower/Blocking.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::host {
namespace {

/// So that every thread of a typical machine has work.
constexpr int64_t WantedTrips = 8;
/// A whole number of vectors, of cache lines and of register tiles, in every type and on every CPU.
constexpr int64_t WidthUnit = 64;

// Vector nests. Sizes are in elements.

/// A few tiles of this many elements fit the first-level cache together.
constexpr int64_t TileElements = 2048;
/// Inside a task, splitting a tile adds loops and no parallelism.
constexpr int64_t TaskTileElements = 4096;
/// In scratch, a shorter row takes up a whole vector anyway.
constexpr int64_t NarrowestRow = 16;
/// A reduced row up to this long stays in the second-level cache between its sweeps.
constexpr int64_t LongestWholeRow = 32768;
/// A longer row is taken in pieces of this length.
constexpr int64_t LongRowPiece = 2 * TileElements;
/// A dynamic row may well be short, so a tile has at least this many of them.
constexpr int64_t LeastDynamicRows = 8, LeastDynamicSweptRows = 4;
/// A sweep down the columns keeps a total for each, so its tile is narrow and tall.
constexpr int64_t WidestColumnSweep = 256, LeastColumnSweepRows = 128;
/// A transposed tile is square, so that both its loads and its stores use whole cache lines.
constexpr int64_t TransposedSide = 64;
/// In operations.
constexpr size_t LargestPlainReduction = 6;

// Matmul nests.

/// The rows of a register tile: `TILE_ROWS` in ptoc_multiply.h.
constexpr int64_t RegisterTileRows = 6;
/// With this many registers for each vector of its width, a register tile leaves room for its operands.
constexpr int64_t RegistersPerPanelVector = 8;
/// A block of the right operand takes up half of the second-level cache.
constexpr int64_t CacheBytesPerBlockFloat = 2 * sizeof(float);
/// A dot-product instruction multiplies words of this many bytes.
constexpr int64_t WordBytes = 4;
constexpr int64_t ProductRows = 16 * RegisterTileRows;
/// The columns of a tile whose right operand is streamed, is packed for one use, or is packed and kept.
constexpr int64_t StreamedCols = 1024, UsedOnceCols = 512, LeastKeptCols = 128, MostKeptCols = 256;
/// To give more threads work, a tile is narrowed, but no further than this.
constexpr int64_t LeastStreamedCols = 128, LeastPackedCols = WidthUnit;
/// What an extent counts as at most, so that a product of three cannot overflow.
constexpr int64_t LongestCountedExtent = 1 << 16;

int64_t roundDown(int64_t size, int64_t multiple) { return size / multiple * multiple; }

/// At most `size`; for a constant extent, the size that covers it in equally many pieces most evenly.
int64_t fit(Sym extent, int64_t size, int64_t multiple = 1) {
  const int64_t bound = std::max<int64_t>(extent.range().high, 1);
  if (bound <= size)
    return bound;
  if (!extent.constant())
    return size;
  const int64_t pieces = ceilDiv(bound, size);
  return std::min(size, roundUp(ceilDiv(bound, pieces), multiple));
}

/// Whether some load or store of the nest is contiguous down its columns, and not along its rows.
bool transposes(const Op &nest) {
  return llvm::any_of(nest.body(), [](const Op *op) {
    if (!op->has(trait::Strided) || StridedOp(op).strides().size() < 2)
      return false;
    const llvm::ArrayRef<Sym> strides = StridedOp(op).strides().take_back(2);
    const Sym rowStride = strides[0], colStride = strides[1];
    return rowStride == 1 && colStride != 0 && colStride != 1;
  });
}

int64_t tileElementsFor(const VectorWork &work) { return work.insideTask ? TaskTileElements : TileElements; }

/// A tile of at most `mostCols` columns, with the rows that make up its elements.
VectorTile tileOfWidth(const VectorWork &work, int64_t mostCols, int64_t leastRows) {
  const int64_t cols = fit(work.cols, mostCols, WidthUnit);
  // A single column is walked as if it were a row.
  if (cols == 1)
    return {fit(work.rows, std::max(leastRows, tileElementsFor(work)), WidthUnit), cols};
  const int64_t rows = tileElementsFor(work) / std::max(cols, NarrowestRow);
  return {fit(work.rows, std::max(leastRows, rows)), cols};
}

VectorTile tileForSweepDownColumns(const VectorWork &work) {
  // The threads can share the rows of a reduction, but only the columns of a scatter or a scan.
  const bool reduces =
      llvm::any_of(work.nest.body(), [](const Op *op) { return op->kind == OpKind::Reduce; });
  const bool sharesOnlyColumns = work.outer == 1 && !work.insideTask && !reduces;
  int64_t cols = WidestColumnSweep;
  if (sharesOnlyColumns)
    cols = std::clamp(roundDown(work.cols.range().high / WantedTrips, WidthUnit), WidthUnit, cols);
  return tileOfWidth(work, cols, LeastColumnSweepRows);
}

VectorTile tileForSweepAlongRows(const VectorWork &work) {
  const std::optional<int64_t> length = work.cols.constant();
  if (!length)
    return tileOfWidth(work, LongestWholeRow, LeastDynamicSweptRows);
  return tileOfWidth(work, *length <= LongestWholeRow ? LongestWholeRow : LongRowPiece, 1);
}

/// The trips of a matmul's grid, with tiles of `m` by `n`.
int64_t tripsOf(const MatmulWork &work, int64_t m, int64_t n) {
  const auto pieces = [](Sym extent, int64_t size) {
    return ceilDiv(std::min(extent.range().high, LongestCountedExtent), size);
  };
  // Dynamic rows are often few: a model decodes one token at a time.
  const int64_t likelyRows = work.m.range().low + (work.m.constant() ? 0 : 1);
  return pieces(work.batch, 1) * pieces(likelyRows, m) * pieces(work.n, n);
}

/// A right operand that is read once wants long runs. One that is kept needs room for all its depth.
int64_t colsForPackedOperand(const MatmulWork &work, const MatmulBlocking &blocking) {
  if (work.m.range().high <= ProductRows && !work.insideTask && !transposes(work.nest))
    return UsedOnceCols;
  const int64_t steps = work.k.range().high / blocking.groupOf(work.operandType);
  return steps <= blocking.keptFloats / MostKeptCols ? MostKeptCols : LeastKeptCols;
}

} // namespace

MatmulBlocking::MatmulBlocking(const CpuLevel &cpu)
    : cpu(cpu), panelVectors(cpu.vectorRegisters / RegistersPerPanelVector), panel(panelVectors * cpu.lanes),
      blockFloats(cpu.cacheBytes / CacheBytesPerBlockFloat), dotRows(RegisterTileRows * panelVectors) {}

int64_t MatmulBlocking::groupOf(DType dtype) const {
  const bool hasDots = dtype == DType::BF16 ? cpu.hasBf16Dots : dtype == DType::I8 && cpu.hasByteDots;
  return hasDots ? WordBytes / sizeOf(dtype) : 1;
}

std::vector<VectorTile> chooseVectorTiles(const VectorWork &work) {
  switch (work.sweep) {
  case VectorWork::Sweep::Rows: return {tileForSweepDownColumns(work)};
  case VectorWork::Sweep::Cols: return {tileForSweepAlongRows(work)};
  case VectorWork::Sweep::None: break;
  }
  if (transposes(work.nest) && work.rows != 1)
    return {tileOfWidth(work, TransposedSide, TransposedSide)};
  return {tileOfWidth(work, tileElementsFor(work), work.cols.constant() ? 1 : LeastDynamicRows)};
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
  const bool streams = work.m.range().high <= blocking.fewRows && !transposes(work.nest);
  int64_t m = ProductRows;
  int64_t n = streams ? StreamedCols : colsForPackedOperand(work, blocking);

  // While threads would be idle, the tile is made narrower, and at last lower.
  const auto leavesThreadsIdle = [&] { return !work.insideTask && tripsOf(work, m, n) < WantedTrips; };
  while (leavesThreadsIdle() && n > (streams ? LeastStreamedCols : LeastPackedCols))
    n = roundUp(n / 2, WidthUnit);
  if (leavesThreadsIdle() && work.m.constant())
    m /= 2;
  return {.m = fit(work.m, m, RegisterTileRows),
          .n = fit(work.n, roundDown(n, WidthUnit), WidthUnit),
          .k = 0,
          .rowsFirst = true};
}

} // namespace ptoc::host
