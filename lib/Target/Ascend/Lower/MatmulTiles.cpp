#include "Passes/Nest/Nest.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/MatmulCost.h"
#include "Target/Ascend/Lower/TileChoice.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using isa::Memory;

constexpr int64_t LongestSide = 256;
constexpr int64_t LongestHintedSide = 2048; ///< Within the cube's limit on extents.
constexpr int64_t MostJointTotals = 16;     ///< Each has instructions of its own.
constexpr int64_t ShallowestSplit = 512;
constexpr int64_t UsualTrips = 8; ///< Of a loop whose count is dynamic.

/// A dynamic size is tried at each of these. The tile with the least product of times wins.
constexpr int64_t UsualSizes[] = {64, 1024, 16384};

int64_t deepestStep(const MatmulTile &tile, DType dtype, const isa::Machine &machine) {
  return std::min(machine.bytesOf(Memory::L0A) / tile.m, machine.bytesOf(Memory::L0B) / tile.n) /
         sizeOf(dtype);
}

/// Finds the tiling with the least estimated time, among those that leave L1, L0A and L0B two slots.
class TileSearch {
public:
  TileSearch(const MatmulWork &work, const isa::Machine &machine)
      : work(work), machine(machine), cost(work, machine), granule(cubeGranule(work.operandType)),
        depth(plannedSize(work.k)) {
    const int64_t copies = work.insideTask ? 1 : work.copies.constant().value_or(UsualTrips);
    for (int64_t usual : UsualSizes) {
      const auto sized = [&](Sym size, int64_t guess) {
        return size.isConstant() ? plannedSize(size) : std::min(plannedSize(size), guess);
      };
      cases.push_back({plannedSize(copies) * sized(work.batch, usual / UsualSizes[0]), sized(work.m, usual),
                       sized(work.k, usual), sized(work.n, usual)});
      if (llvm::all_of(Syms{work.batch, work.m, work.k, work.n}, [](Sym size) { return size.isConstant(); }))
        break;
    }
    const llvm::SmallVector<int64_t, 16> widths = sidesFor(work.n);
    for (int64_t m : sidesFor(work.m))
      for (int64_t n : widths)
        tryShape({m, n, 0});
  }

  const MatmulTile &tile() const { return best; }
  /// For constant sizes.
  double cycles() const { return std::max(cost.cycles(best, cases[0]), cost.memoryCycles(cases[0])); }

private:
  llvm::SmallVector<int64_t, 16> sidesFor(Sym extent) const {
    llvm::SmallVector<int64_t, 16> sides;
    for (int64_t most = LongestSide; most >= granule; most -= granule)
      sides.push_back(evenPiece(plannedSize(extent), most, granule));
    sides.erase(llvm::unique(sides), sides.end());
    return sides;
  }

  double scoreOf(const MatmulTile &tile, decltype(&MatmulCost::cycles) measure) const {
    double score = 1;
    for (const MatmulSizes &sizes : cases)
      score *= static_cast<double>(machine.launchCycles) + (cost.*measure)(tile, sizes);
    return score;
  }

  void tryShape(MatmulTile tile) {
    if (!cost.fitsL0C(tile))
      return;
    const auto step = std::bit_floor<uint64_t>(deepestStep(tile, work.operandType, machine) / 2);
    tile.step =
        std::min(roundUp(depth, cost.depthGranule()), std::min(static_cast<int64_t>(step), LongestSide));
    if (scoreOf(tile, &MatmulCost::leastCycles) >= bestScore)
      return;
    for (int64_t steps : {1, 2, 4, 8}) {
      tile.k = std::min(steps * tile.step, roundUp(depth, tile.step));
      if (!consider(tile))
        break;
      if (!work.insideTask)
        for (int side : {MatmulCost::Left, MatmulCost::Right})
          tryDeeperLoads(tile, side);
      if (tile.k >= depth)
        break;
    }
  }

  /// A deeper load of one operand lets the loads run further ahead. One of the whole depth serves many tiles.
  void tryDeeperLoads(MatmulTile tile, int side) {
    tile.deeperK[side] = 2 * tile.k;
    if (tile.k < depth)
      consider(tile);
    const bool isLeft = side == MatmulCost::Left;
    const int64_t tiles = ceilDiv(plannedSize(isLeft ? work.n : work.m), isLeft ? tile.n : tile.m);
    tile.deeperK[side] = roundUp(depth, tile.k);
    for (int64_t sharers : {2, 3, 4, 6, 8, 12, 16}) {
      (isLeft ? tile.tilesAcross : tile.tilesDown) = std::min(sharers, tiles);
      if (tiles == 1 || !consider(tile) || sharers >= tiles)
        break;
    }
  }

  /// Whether it fits.
  bool consider(const MatmulTile &tile) {
    if (!cost.fitsL1(tile, 2, 1))
      return false;
    if (const double score = scoreOf(tile, &MatmulCost::cycles); score < bestScore)
      std::tie(best, bestScore) = std::pair(tile, score);
    return true;
  }

  const MatmulWork &work;
  const isa::Machine &machine;
  MatmulCost cost;
  int64_t granule, depth;
  llvm::SmallVector<MatmulSizes, 3> cases;
  MatmulTile best{};
  double bestScore = std::numeric_limits<double>::infinity();
};

/// The depth is split only where that gains more than the estimates may be off by.
MatmulTile choose(const MatmulWork &work, const isa::Machine &machine) {
  const TileSearch unsplit(work, machine);
  MatmulTile best = unsplit.tile();
  const auto depth = work.k.constant(), results = (work.batch * work.m * work.n).constant();
  const auto copies = work.copies.constant();
  if (work.insideTask || !depth || !results || !copies ||
      *results >= machine.cubeCores * machine.bytesOf(Memory::L0C) / MatmulCost::AccumulatorBytes)
    return best;
  double least = unsplit.cycles() * 0.9;
  for (int64_t parts : {2, 3, 4, 6, 8, 12, 24}) {
    const int64_t piece = roundUp(ceilDiv(*depth, parts), LongestSide), count = ceilDiv(*depth, piece);
    // The partial products are loaded, added and stored in a wave of their own.
    const double adding = static_cast<double>(machine.barrierCycles + 4 * machine.gmLatency) +
                          static_cast<double>((count + 1) * *results * MatmulCost::AccumulatorBytes) *
                              static_cast<double>(*copies) / machine.l2BytesPerCycle;
    if (piece < ShallowestSplit || count < 2 || adding >= least)
      break;
    MatmulWork part = work;
    part.batch = work.batch * count;
    part.k = piece;
    if (const TileSearch split(part, machine); split.cycles() + adding < least) {
      least = split.cycles() + adding;
      best = split.tile();
      best.splitK = piece;
    }
  }
  return best;
}

/// The nearest legal tile.
MatmulTile adjust(const CubeHint &hint, const MatmulWork &work, const isa::Machine &machine) {
  const MatmulCost cost(work, machine);
  const int64_t granule = cubeGranule(work.operandType);
  const auto aligned = [&](int64_t size) { return roundUp(std::min(size, LongestHintedSide), granule); };
  const auto multiples = [&](int64_t outer, int64_t inner) {
    return std::clamp<int64_t>(outer / inner, 1, machine.bytesOf(Memory::L1) / granule / inner);
  };
  MatmulTile tile{.m = aligned(hint.m.l0), .n = aligned(hint.n.l0)};
  while (!cost.fitsL0C(tile) || deepestStep(tile, work.operandType, machine) < cost.depthGranule()) {
    int64_t &longer = tile.m >= tile.n ? tile.m : tile.n;
    longer = aligned(longer / 2);
  }
  tile.step =
      std::min(roundUp(aligned(hint.k.l0), cost.depthGranule()),
               deepestStep(tile, work.operandType, machine) / cost.depthGranule() * cost.depthGranule());
  tile.k = multiples(hint.k.l1, tile.step) * tile.step;
  tile.tilesDown = multiples(hint.m.l1, aligned(hint.m.l0));
  tile.tilesAcross = multiples(hint.n.l1, aligned(hint.n.l0));
  for (;;) {
    const int64_t tiles = tile.tilesDown * tile.tilesAcross;
    tile.sumsTogether = tiles > 1 && tiles <= MostJointTotals && cost.fitsL0C(tile, tiles) &&
                        !provablyLessOrEqual(work.k, tile.k);
    if (cost.fitsL1(tile, 1, 1))
      return tile;
    if (int64_t &more = tile.tilesDown >= tile.tilesAcross ? tile.tilesDown : tile.tilesAcross; more > 1)
      more /= 2;
    else
      tile.k -= tile.step;
  }
}

std::string spell(const CubeHint &hint) {
  return str({hint.m.l0, hint.m.l1}) + ", " + str({hint.k.l0, hint.k.l1}) + ", " +
         str({hint.n.l0, hint.n.l1});
}

} // namespace

MatmulTile chooseMatmulTile(const MatmulWork &work, const isa::Machine &machine, Diagnostics &diagnostics) {
  const CubeHint *hint = matmulOf(work.nest)->cubeHint;
  MatmulTile tile = hint ? adjust(*hint, work, machine) : choose(work, machine);
  tile.scalesK = MatmulCost(work, machine).scalesDepth(tile);
  if (!hint)
    return tile;
  const CubeHint used{
      {tile.m, tile.m * tile.tilesDown}, {tile.step, tile.k}, {tile.n, tile.n * tile.tilesAcross}};
  if (*hint != used)
    diagnostics.warn(diagnose(work.nest.location, ErrorCode::TileHintAdjusted,
                              "the hinted cube tiles " + spell(*hint) +
                                  " are misaligned or do not fit on chip; using " + spell(used)));
  return tile;
}

} // namespace ptoc::ascend
