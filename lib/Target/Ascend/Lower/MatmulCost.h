#pragma once

#include "Passes/TargetModel.h"
#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::ascend {

struct MatmulSizes {
  int64_t batch, m, k, n;
};

/// What a tiling of a matmul takes, in closed form, at the rates of the cycle model.
class MatmulCost {
public:
  static constexpr int Left = 0, Right = 1;
  static constexpr int64_t AccumulatorBytes = 4;

  MatmulCost(const MatmulWork &work, const isa::Machine &machine);

  /// Of the busiest core.
  double cycles(const MatmulTile &tile, const MatmulSizes &sizes) const;
  /// No tiling with this `m`, `n` and `step` takes fewer.
  double leastCycles(const MatmulTile &tile, const MatmulSizes &sizes) const;
  /// For each operand and the result to pass between GM and L2 once.
  double memoryCycles(const MatmulSizes &sizes) const;

  /// Whether the loads fit L1 with `slots` of each, or with `panelSlots` of one that tiles share.
  bool fitsL1(const MatmulTile &tile, int slots, int panelSlots) const;
  /// For `MatmulTile::scalesK`; 0 if the product has no scales.
  int64_t scalesDepth(const MatmulTile &tile) const;
  /// What a step along the depth is a multiple of.
  int64_t depthGranule() const { return std::max(granule, depthOfScales); }
  bool fitsL0C(const MatmulTile &tile, int64_t copies = 1) const {
    return copies * tile.m * tile.n * AccumulatorBytes <= machine.bytesOf(isa::Memory::L0C);
  }

private:
  /// How an operand lies in GM.
  struct Lines {
    bool runAlongDepth;
    std::optional<int64_t> stride;
    bool isNz = false; ///< Each run is then one block of every line.
  };

  struct Stages;

  bool isPanel(const MatmulTile &tile, int side) const;
  int64_t elementsPerSlot(const MatmulTile &tile, int side) const;
  double copyCycles(isa::Path path, int64_t lines, int64_t lineBytes) const;
  double loadCycles(int side, int64_t width, int64_t depth) const;
  double scalesCycles(const MatmulTile &tile, const MatmulSizes &sizes) const;
  double multiplyCycles(int64_t m, int64_t n, int64_t depth, int64_t step) const;
  Stages stagesOf(const MatmulTile &tile, const MatmulSizes &sizes) const;
  double firstTileCycles(const Stages &stages) const;
  double nextTileCycles(const MatmulTile &tile, const Stages &stages) const;
  double panelDelay(const MatmulTile &tile, const Stages &stages, double idleLoading) const;

  const isa::Machine &machine;
  int64_t bytes; ///< Of an element of an operand.
  int64_t granule, cores, mostDepth;
  int64_t depthOfScales = 0; ///< That one pair of them covers.
  std::array<Lines, 4> operands;
};

} // namespace ptoc::ascend
