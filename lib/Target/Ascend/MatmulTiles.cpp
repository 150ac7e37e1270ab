#include "Target/Ascend/Instr.h"
#include "Target/Ascend/TileChoice.h"

namespace ptoc::ascend {
namespace {

using isa::Memory;

constexpr int64_t LongestSide = 256, ShortestSide = 32, StepsPerLoad = 4;
constexpr int64_t LongestHintedSide = 2048; ///< Within the cube's limit on extents.
constexpr int64_t AccumulatorBytes = 4;

class MatmulChooser {
public:
  MatmulChooser(const MatmulWork &work, const isa::Machine &machine)
      : machine(machine), bytes(sizeOf(work.operandType)), granule(cubeGranule(work.operandType)),
        batch(plannedSize(work.batch)), m(plannedSize(work.m)), k(plannedSize(work.k)),
        n(plannedSize(work.n)) {}

  MatmulTile choose() const {
    MatmulTile best{evenPiece(m, ShortestSide, granule), evenPiece(n, 2 * ShortestSide, granule), 0};
    for (int64_t rows = LongestSide; rows >= ShortestSide; rows /= 2)
      for (int64_t cols = LongestSide; cols >= 2 * ShortestSide; cols /= 2) {
        const MatmulTile tile{evenPiece(m, rows, granule), evenPiece(n, cols, granule), 0};
        if (fitsAccumulator(tile) &&
            std::pair(cyclesFor(tile), -tile.n) < std::pair(cyclesFor(best), -best.n))
          best = tile;
      }
    // Two slots of everything that feeds the cube.
    best.step = evenPiece(k, std::bit_floor<uint64_t>(deepestStep(best) / 2), granule);
    best.k = evenPiece(k, std::min(StepsPerLoad * best.step, deepestLoad(best) / 2), best.step);
    return best;
  }

  /// The nearest legal tile.
  MatmulTile adjust(llvm::ArrayRef<int64_t> hint) const {
    const auto aligned = [&](int64_t size) { return roundUp(std::min(size, LongestHintedSide), granule); };
    MatmulTile tile{.m = aligned(hint[0]), .n = aligned(hint[4])};
    while (!fitsAccumulator(tile) || deepestStep(tile) < granule) {
      int64_t &longer = tile.m >= tile.n ? tile.m : tile.n;
      longer = aligned(longer / 2);
    }
    tile.step = std::min(aligned(hint[2]), deepestStep(tile) / granule * granule);
    tile.k = std::max<int64_t>(std::min(hint[3], deepestLoad(tile)) / tile.step, 1) * tile.step;
    return tile;
  }

private:
  bool fitsAccumulator(MatmulTile tile) const {
    return tile.m * tile.n * AccumulatorBytes <= machine.bytesOf(Memory::L0C);
  }
  int64_t deepestStep(MatmulTile tile) const {
    return std::min(machine.bytesOf(Memory::L0A) / tile.m, machine.bytesOf(Memory::L0B) / tile.n) / bytes;
  }
  /// Each operand may be padded by a granule along either axis.
  int64_t deepestLoad(MatmulTile tile) const {
    return machine.bytesOf(Memory::L1) / bytes / (tile.m + tile.n + 2 * granule) - 2 * granule;
  }

  /// The busiest core's time, roughly: the slower of loading and multiplying, then the store.
  double cyclesFor(MatmulTile tile) const {
    const auto rate = [&](isa::Path path) { return machine.bytesPerCycle[static_cast<int>(path)]; };
    const double depthBytes = static_cast<double>(k * bytes), area = static_cast<double>(tile.m * tile.n);
    const double loading = static_cast<double>(tile.m + tile.n) * depthBytes / rate(isa::Path::GmToL1);
    const double multiplying =
        area / (isa::FractalLines * isa::FractalLines) * depthBytes / isa::BlockBytes * (bytes == 4 ? 2 : 1);
    const double storing = area * AccumulatorBytes / rate(isa::Path::L0cToGm);
    const int64_t waves = ceilDiv(batch * ceilDiv(m, tile.m) * ceilDiv(n, tile.n), machine.cubeCores);
    return static_cast<double>(waves) *
           (std::max(loading, multiplying) + storing + static_cast<double>(machine.gmLatency));
  }

  const isa::Machine &machine;
  int64_t bytes, granule, batch, m, k, n;
};

std::string spell(llvm::ArrayRef<int64_t> sizes) {
  return str({sizes[0], sizes[1]}) + ", " + str({sizes[2], sizes[3]}) + ", " + str({sizes[4], sizes[5]});
}

} // namespace

MatmulTile chooseMatmulTile(const MatmulWork &work, const isa::Machine &machine, Diagnostics &diagnostics) {
  const MatmulChooser chooser(work, machine);
  const llvm::ArrayRef<int64_t> hint = work.nest.hint;
  if (hint.size() != 6)
    return chooser.choose();
  const MatmulTile tile = chooser.adjust(hint);
  const int64_t used[] = {tile.m, tile.m, tile.step, tile.k, tile.n, tile.n};
  if (hint != llvm::ArrayRef(used))
    diagnostics.warn(diagnose(
        work.nest.location, ErrorCode::TileHintAdjusted,
        "the hinted cube tiles " + spell(hint) +
            " are misaligned, do not fit on chip, or have an m or n that differs between L0 and L1; using " +
            spell(used)));
  return tile;
}

} // namespace ptoc::ascend
