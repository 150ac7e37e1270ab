#include "Target/Ascend/Lower/MatmulCost.h"

#include "Passes/Nest/Nest.h"
#include "Target/Ascend/Instr.h"

namespace ptoc::ascend {
namespace {

using isa::Path;

double real(int64_t count) { return static_cast<double>(count); }

/// The sum of `cost` over the pieces of `total`.
double overPieces(int64_t total, int64_t piece, auto cost) {
  return real(total / piece) * cost(piece) + (total % piece != 0 ? cost(total % piece) : 0);
}

} // namespace

MatmulCost::MatmulCost(const MatmulWork &work, const isa::Machine &machine)
    : machine(machine), bytes(sizeOf(work.operandType)), granule(cubeGranule(work.operandType)),
      cores(work.insideTask ? 1 : machine.cubeCores), mostDepth(work.k.range().high), operands() {
  for (int side : {Left, Right}) {
    const Value &operand = *matmulOf(work.nest)->operands[side];
    const llvm::ArrayRef<Sym> strides = StridedOp(operand.definer).strides().take_back(2);
    const bool isRowMajor = strides[1] == 1 || (strides[0] != 1 && operand.type.valid.back() == 1);
    operands[side] = {isRowMajor == (side == Left), strides[isRowMajor ? 0 : 1].constant()};
  }
}

bool MatmulCost::isPanel(const MatmulTile &tile, int side) const {
  return (side == Left ? tile.tilesAcross : tile.tilesDown) > 1 && mostDepth <= tile.loadDepth(side);
}

bool MatmulCost::fitsL1(const MatmulTile &tile, int slots, int panelSlots) const {
  int64_t elements = 0;
  for (int side : {Left, Right}) {
    int64_t length = side == Left ? tile.m : tile.n, lines = tile.loadDepth(side);
    if (tile.sumsTogether || isPanel(tile, side))
      length *= side == Left ? tile.tilesDown : tile.tilesAcross;
    const auto &[runAlongDepth, stride] = operands[side];
    if (runAlongDepth)
      std::swap(length, lines);
    // A tile that may be loaded line by line is padded.
    const bool isOneDma = stride && length <= *stride && *stride <= isa::MaxL1Stride;
    elements += (isOneDma ? length * lines : (length + granule) * (lines + granule)) *
                (isPanel(tile, side) ? panelSlots : slots);
  }
  return elements * bytes <= machine.bytesOf(isa::Memory::L1);
}

double MatmulCost::copyCycles(Path path, int64_t lines, int64_t lineBytes) const {
  const double rate = machine.bytesPerCycle[static_cast<int>(path)];
  return real(lines) * (real(roundUp(lineBytes, isa::BlockBytes)) / rate +
                        real(ceilDiv(lineBytes, isa::L2LineBytes)) * machine.requestCycles);
}

double MatmulCost::loadCycles(int side, int64_t width, int64_t depth) const {
  const auto &[runAlongDepth, stride] = operands[side];
  const int64_t lines = runAlongDepth ? width : depth, length = runAlongDepth ? depth : width;
  const bool isOneRun = stride == length && length * bytes % isa::BlockBytes == 0;
  return copyCycles(Path::GmToL1, isOneRun ? 1 : lines, (isOneRun ? lines : 1) * length * bytes);
}

/// The slower of the cube and the copies that feed it.
double MatmulCost::multiplyCycles(int64_t m, int64_t n, int64_t depth, int64_t step) const {
  const auto rate = [&](Path path) { return machine.bytesPerCycle[static_cast<int>(path)]; };
  const int64_t fractals = ceilDiv(m, isa::FractalLines) * ceilDiv(n, isa::FractalLines) *
                           ceilDiv(step * bytes, isa::BlockBytes) * (bytes == 4 ? 2 : 1);
  const double feeding = real(step * bytes) * (real(roundUp(m, granule)) / rate(Path::L1ToL0a) +
                                               real(roundUp(n, granule)) / rate(Path::L1ToL0b));
  return real(ceilDiv(depth, step)) *
         std::max(real(isa::infoOf(isa::Opcode::Matmul).cost.head + fractals), feeding);
}

double MatmulCost::leastCycles(const MatmulTile &tile, const MatmulSizes &sizes) const {
  const int64_t tiles = sizes.batch * ceilDiv(sizes.m, tile.m) * ceilDiv(sizes.n, tile.n);
  return real(ceilDiv(tiles, cores)) *
         multiplyCycles(std::min(tile.m, sizes.m), std::min(tile.n, sizes.n), sizes.k, tile.step);
}

double MatmulCost::memoryCycles(const MatmulSizes &sizes) const {
  const double operandBytes = real(sizes.m + sizes.n) * real(sizes.k * bytes);
  return real(sizes.batch) * (operandBytes + real(sizes.m * sizes.n * AccumulatorBytes)) /
         machine.gmBytesPerCycle;
}

double MatmulCost::cycles(const MatmulTile &tile, const MatmulSizes &sizes) const {
  const int64_t m = std::min(tile.m, sizes.m), n = std::min(tile.n, sizes.n), k = std::min(tile.k, sizes.k);
  const int64_t down = ceilDiv(sizes.m, m), across = ceilDiv(sizes.n, n);
  const double trips =
      real(ceilDiv(sizes.batch * ceilDiv(down, tile.tilesDown) * ceilDiv(across, tile.tilesAcross), cores));
  const double tilesPerTrip = real(std::min(down, tile.tilesDown) * std::min(across, tile.tilesAcross));
  const double latency = real(machine.gmLatency);

  double loading = 0, firstLoads = 0, panel = 0;
  for (int side : {Left, Right}) {
    const auto load = [&](int64_t depth) { return loadCycles(side, side == Left ? m : n, depth); };
    const double all = overPieces(sizes.k, tile.loadDepth(side), load);
    if (isPanel(tile, side)) {
      panel += all;
      continue;
    }
    loading += all;
    firstLoads += load(std::min(sizes.k, tile.loadDepth(side)));
  }
  const double multiplying = multiplyCycles(m, n, sizes.k, tile.step);
  const double lastSteps = multiplyCycles(m, n, k, tile.step);
  const double storing = copyCycles(Path::L0cToGm, m, n * AccumulatorBytes) + latency;

  // Within a task, other nests fill the gaps and share the pipes, so all work counts alike.
  if (cores == 1)
    return trips * (loading + multiplying + storing + latency * real(ceilDiv(sizes.k, k)));

  // A slot of L1 is loaded, awaited and multiplied, and only then free again.
  const double roundTrips = (loading + multiplying + latency * real(ceilDiv(sizes.k, k))) / 2;
  double perTile = std::max({loading, multiplying, storing, roundTrips});
  // With one accumulator the cube waits for the store, and so do the loads once they have filled L1.
  if (!fitsL0C(tile, 2))
    perTile = std::max(
        {perTile, multiplying + storing, loading + latency + storing + 2 * (lastSteps - firstLoads)});
  const double hiddenPanel = fitsL1(tile, 2, 2) ? tilesPerTrip * (perTile - loading) : -firstLoads - latency;
  const double perTrip = tilesPerTrip * perTile + (panel > 0 ? std::max(panel - hiddenPanel, 0.0) : 0);

  // Nothing overlaps the first loads or the last store.
  const double alone =
      panel + latency + storing + std::max({loading + lastSteps, firstLoads + multiplying, roundTrips});
  return alone + (tilesPerTrip - 1) * perTile + (trips - 1) * perTrip;
}

} // namespace ptoc::ascend
