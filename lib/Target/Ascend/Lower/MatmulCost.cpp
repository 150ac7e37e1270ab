// Estimates the cycles of a tiled matmul, so that MatmulTiles.cpp can compare tilings without running them.
//
// A cube core makes each tile of the result in three stages, on pipes that run side by side:
//
//   load        GM -> L1, a piece of the depth at a time
//   multiply    L1 -> L0A and L0B, and on into the accumulator in L0C
//   store       L0C -> GM
//
// So a run of tiles goes at the pace of its slowest stage, and only the first tile pays for them all. An
// operand that spans the depth, and that all the tiles of a trip share, is a panel: a trip loads it once.
#include "Target/Ascend/Lower/MatmulCost.h"

#include "IR/Scales.h"
#include "Passes/Nest/Nest.h"
#include "Target/Ascend/Instr.h"

namespace ptoc::ascend {
namespace {

using isa::Path;

/// Double buffering: one slot is filled while the other is used.
constexpr int Slots = 2;
constexpr int64_t PairBytes = 2; ///< Of scales.

double real(int64_t count) { return static_cast<double>(count); }

/// The sum of `cost` over the pieces of `total`.
double overPieces(int64_t total, int64_t piece, auto cost) {
  return real(total / piece) * cost(piece) + (total % piece != 0 ? cost(total % piece) : 0);
}

double bytesPerCycle(const isa::Machine &machine, Path path) {
  return machine.bytesPerCycle[static_cast<int>(path)];
}

} // namespace

/// The cycles that each stage spends on one tile of the result.
struct MatmulCost::Stages {
  double loading = 0;      ///< All of the depth of each operand that is no panel.
  double firstLoads = 0;   ///< The first piece of those, which the cube must wait for.
  double panelLoading = 0; ///< Paid once in each trip.
  double multiplying = 0;
  double lastMultiplying = 0; ///< Of the last piece of the depth, which follows the last load.
  double storing = 0;
  double awaitingLoads = 0; ///< The latency of GM, once for each piece of the depth.

  /// A slot of L1 is loaded, awaited and multiplied, and only then free again. The slots take turns.
  double cyclingSlots() const { return (loading + multiplying + awaitingLoads) / Slots; }
};

MatmulCost::MatmulCost(const MatmulWork &work, const isa::Machine &machine)
    : machine(machine), bytes(sizeOf(work.operandType)), granule(cubeGranule(work.operandType)),
      cores(work.insideTask ? 1 : machine.cubeCores), mostDepth(work.k.range().high), operands() {
  if (!scalesOf(*matmulOf(work.nest)).empty())
    depthOfScales = depthPerScales(work.operandType);
  for (auto [side, value] : llvm::enumerate(matmulOf(work.nest)->operands)) {
    const Value &operand = *value;
    const llvm::ArrayRef<Sym> strides = StridedOp(operand.definer).strides().take_back(2);
    const Sym rowStride = strides[0], colStride = strides[1];
    const bool isOneStridedColumn = rowStride != 1 && operand.type.valid.back() == 1;
    const bool isRowMajor = colStride == 1 || isOneStridedColumn;
    // The depth runs along the rows of the left operand, and along the columns of the right one.
    operands[side] = {.runAlongDepth = isRowMajor == isOnLeft(side)};
    operands[side].isNz = operand.definer->kind == OpKind::LoadNz;
    if (operand.definer->kind == OpKind::Load)
      operands[side].stride = (isRowMajor ? rowStride : colStride).constant();
  }
}

bool MatmulCost::isPanel(const MatmulTile &tile, int side) const {
  const int64_t sharingTiles = side == Left ? tile.tilesAcross : tile.tilesDown;
  return sharingTiles > 1 && mostDepth <= tile.loadDepth(side);
}

int64_t MatmulCost::elementsPerSlot(const MatmulTile &tile, int side) const {
  int64_t width = side == Left ? tile.m : tile.n;
  if (tile.sumsTogether || isPanel(tile, side))
    width *= side == Left ? tile.tilesDown : tile.tilesAcross;
  const int64_t depth = tile.loadDepth(side);
  const auto &[runAlongDepth, stride, isNz] = operands[side];
  const int64_t length = runAlongDepth ? depth : width;
  const bool isOneDma = isNz || (stride && length <= *stride && *stride <= isa::MaxL1Stride);
  // A tile that may be loaded line by line is padded.
  return isOneDma ? width * depth : (width + granule) * (depth + granule);
}

bool MatmulCost::fitsL1(const MatmulTile &tile, int slots, int panelSlots) const {
  int64_t elements = 0;
  for (int side : {Left, Right})
    elements += elementsPerSlot(tile, side) * (isPanel(tile, side) ? panelSlots : slots);
  const int64_t scaledLines =
      tile.sumsTogether ? tile.m * tile.tilesDown + tile.n * tile.tilesAcross : tile.m + tile.n;
  const int64_t pairs =
      depthOfScales == 0 ? 0 : roundUp(scalesDepth(tile) / depthOfScales, isa::FractalLines);
  return elements * bytes + scaledLines * pairs * PairBytes * slots <= machine.bytesOf(isa::Memory::L1);
}

// Each line of a load has a cost, so lines of scales should be long.
int64_t MatmulCost::scalesDepth(const MatmulTile &tile) const {
  constexpr int64_t PairsInLine = 64;
  const int64_t deepestLoad = std::max(tile.loadDepth(Left), tile.loadDepth(Right));
  return depthOfScales == 0
             ? 0
             : std::max<int64_t>(
                   std::min(PairsInLine * depthOfScales / deepestLoad, ceilDiv(mostDepth, deepestLoad)), 1) *
                   deepestLoad;
}

double MatmulCost::scalesCycles(const MatmulTile &tile, const MatmulSizes &sizes) const {
  const auto load = [&](int64_t depth) {
    const int64_t pairs = ceilDiv(depth, depthOfScales);
    double cycles = 0;
    for (int side : {Left, Right}) {
      const int64_t width = side == Left ? std::min(tile.m, sizes.m) : std::min(tile.n, sizes.n);
      const bool runAlongDepth = operands[2 + side].runAlongDepth;
      cycles += copyCycles(Path::GmToL1, runAlongDepth ? width : pairs,
                           (runAlongDepth ? pairs : width) * PairBytes);
    }
    return cycles;
  };
  return depthOfScales == 0 ? 0 : overPieces(sizes.k, scalesDepth(tile), load);
}

double MatmulCost::copyCycles(Path path, int64_t lines, int64_t lineBytes) const {
  const double moving = real(roundUp(lineBytes, isa::BlockBytes)) / bytesPerCycle(machine, path);
  const double requesting = real(ceilDiv(lineBytes, isa::L2LineBytes)) * machine.requestCycles;
  return real(lines) * (moving + requesting);
}

double MatmulCost::loadCycles(int side, int64_t width, int64_t depth) const {
  const auto &[runAlongDepth, stride, isNz] = operands[side];
  const int64_t lines = runAlongDepth ? width : depth, length = runAlongDepth ? depth : width;
  const int64_t lineBytes = length * bytes;
  if (isNz)
    return copyCycles(Path::GmToL1, ceilDiv(lineBytes, isa::BlockBytes), lines * isa::BlockBytes);
  // Lines of whole blocks that follow one another without a gap are copied as one.
  if (stride == length && lineBytes % isa::BlockBytes == 0)
    return copyCycles(Path::GmToL1, 1, lines * lineBytes);
  return copyCycles(Path::GmToL1, lines, lineBytes);
}

/// Each step takes as long as the slower of the cube and the copies that feed it.
double MatmulCost::multiplyCycles(int64_t m, int64_t n, int64_t depth, int64_t step) const {
  // A fractal is the smallest piece that the cube multiplies. In f32 it goes at half its speed.
  const int64_t fractals =
      ceilDiv(m, isa::FractalLines) * ceilDiv(n, isa::FractalLines) * ceilDiv(step * bytes, isa::BlockBytes);
  const int64_t cyclesPerFractal = bytes == sizeOf(DType::F32) ? 2 : 1;
  const double computing = real(isa::infoOf(isa::Opcode::Matmul).cost.head + fractals * cyclesPerFractal);

  // For each byte of the depth.
  const double feedingLeft = real(roundUp(m, granule)) / bytesPerCycle(machine, Path::L1ToL0a);
  const double feedingRight = real(roundUp(n, granule)) / bytesPerCycle(machine, Path::L1ToL0b);
  const double feeding = real(step * bytes) * (feedingLeft + feedingRight);
  return real(ceilDiv(depth, step)) * std::max(computing, feeding);
}

double MatmulCost::leastCycles(const MatmulTile &tile, const MatmulSizes &sizes) const {
  const int64_t tiles = sizes.batch * ceilDiv(sizes.m, tile.m) * ceilDiv(sizes.n, tile.n);
  return real(ceilDiv(tiles, cores)) *
         multiplyCycles(std::min(tile.m, sizes.m), std::min(tile.n, sizes.n), sizes.k, tile.step);
}

double MatmulCost::memoryCycles(const MatmulSizes &sizes) const {
  const double operandBytes = real(sizes.m + sizes.n) * real(sizes.k * bytes);
  const double resultBytes = real(sizes.m * sizes.n * AccumulatorBytes);
  return real(sizes.batch) * (operandBytes + resultBytes) / machine.gmBytesPerCycle;
}

MatmulCost::Stages MatmulCost::stagesOf(const MatmulTile &tile, const MatmulSizes &sizes) const {
  const int64_t m = std::min(tile.m, sizes.m), n = std::min(tile.n, sizes.n), k = std::min(tile.k, sizes.k);
  Stages stages;
  for (int side : {Left, Right}) {
    const auto load = [&](int64_t depth) { return loadCycles(side, side == Left ? m : n, depth); };
    const double wholeDepth = overPieces(sizes.k, tile.loadDepth(side), load);
    if (isPanel(tile, side)) {
      stages.panelLoading += wholeDepth;
    } else {
      stages.loading += wholeDepth;
      stages.firstLoads += load(std::min(sizes.k, tile.loadDepth(side)));
    }
  }
  stages.loading += scalesCycles(tile, sizes);
  stages.multiplying = multiplyCycles(m, n, sizes.k, tile.step);
  stages.lastMultiplying = multiplyCycles(m, n, k, tile.step);
  stages.storing = copyCycles(Path::L0cToGm, m, n * AccumulatorBytes) + real(machine.gmLatency);
  stages.awaitingLoads = real(machine.gmLatency) * real(ceilDiv(sizes.k, k));
  return stages;
}

/// Nothing overlaps the first loads or the last store of a core, which are counted here.
double MatmulCost::firstTileCycles(const Stages &stages) const {
  const double boundByLoads = stages.loading + stages.lastMultiplying;
  const double boundByCube = stages.firstLoads + stages.multiplying;
  return stages.panelLoading + real(machine.gmLatency) + stages.storing +
         std::max({boundByLoads, boundByCube, stages.cyclingSlots()});
}

/// From the end of one tile to the end of the next.
double MatmulCost::nextTileCycles(const MatmulTile &tile, const Stages &stages) const {
  const double slowest =
      std::max({stages.loading, stages.multiplying, stages.storing, stages.cyclingSlots()});
  if (fitsL0C(tile, Slots))
    return slowest;
  // With one accumulator the cube waits for the store, and so do the loads once they have filled L1.
  const double boundByCube = stages.multiplying + stages.storing;
  const double boundByLoads = stages.loading + real(machine.gmLatency) + stages.storing +
                              Slots * (stages.lastMultiplying - stages.firstLoads);
  return std::max({slowest, boundByCube, boundByLoads});
}

/// What a trip after the first waits for its panel. `idleLoading` is the time that the trip before it leaves
/// the loading pipe free.
double MatmulCost::panelDelay(const MatmulTile &tile, const Stages &stages, double idleLoading) const {
  if (stages.panelLoading == 0)
    return 0;
  // With a second slot, the panel is loaded during the trip before.
  if (fitsL1(tile, Slots, Slots))
    return std::max(stages.panelLoading - idleLoading, 0.0);
  // Otherwise the stages run dry, and start again from the first loads.
  return stages.panelLoading + (stages.firstLoads + real(machine.gmLatency));
}

double MatmulCost::cycles(const MatmulTile &tile, const MatmulSizes &sizes) const {
  const int64_t down = ceilDiv(sizes.m, std::min(tile.m, sizes.m));
  const int64_t across = ceilDiv(sizes.n, std::min(tile.n, sizes.n));
  const int64_t allTrips = sizes.batch * ceilDiv(down, tile.tilesDown) * ceilDiv(across, tile.tilesAcross);
  const double trips = real(ceilDiv(allTrips, cores));
  const Stages stages = stagesOf(tile, sizes);

  // Within a task, other nests fill the gaps and share the pipes, so all work counts alike.
  if (cores == 1)
    return trips * (stages.loading + stages.multiplying + stages.storing + stages.awaitingLoads);

  const double tilesPerTrip = real(std::min(down, tile.tilesDown) * std::min(across, tile.tilesAcross));
  const double nextTile = nextTileCycles(tile, stages);
  const double firstTrip = firstTileCycles(stages) + (tilesPerTrip - 1) * nextTile;
  const double idleLoading = tilesPerTrip * (nextTile - stages.loading);
  const double nextTrip = tilesPerTrip * nextTile + panelDelay(tile, stages, idleLoading);
  return firstTrip + (trips - 1) * nextTrip;
}

} // namespace ptoc::ascend
