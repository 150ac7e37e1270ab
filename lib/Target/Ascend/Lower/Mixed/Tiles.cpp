#include "Passes/Nest/Nest.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Lower/TileChoice.h"

namespace ptoc::ascend {
namespace {

/// A product this deep gains more from the largest tiles than from overlapping its neighbours.
constexpr int64_t DeepProduct = 1024;

isa::Machine oneGroupOf(isa::Machine machine) {
  machine.cubeCores = machine.vectorCores = 1;
  return machine;
}

/// With half of each memory, a nest can load while the one before it computes.
isa::Machine shareOfGroup(const isa::Machine &machine) {
  isa::Machine share = oneGroupOf(machine);
  share.libraryBytes /= 2;
  for (isa::Memory memory : {isa::Memory::UB, isa::Memory::L1, isa::Memory::L0C})
    share.memoryBytes[static_cast<int>(memory)] /= 2;
  return share;
}

} // namespace

std::vector<VectorTile> chooseVectorTilesInGroup(const VectorWork &work, std::optional<VectorTile> hint,
                                                 const isa::Machine &machine) {
  if (hint)
    return chooseVectorTiles(work, hint, oneGroupOf(machine));
  // Each tile's part of a column then starts on a block, so that the column can stay in UB.
  constexpr int64_t RowGranule = isa::BlockBytes / sizeof(float);
  std::vector<VectorTile> tiles = chooseVectorTiles(work, std::nullopt, shareOfGroup(machine));
  // With fewer rows than that, the start-up of instructions costs more than overlapping the next nest gains.
  if (work.sweep == VectorWork::Sweep::Cols &&
      tiles.back().rows < std::min(RowGranule, plannedSize(work.rows)))
    tiles = chooseVectorTiles(work, std::nullopt, oneGroupOf(machine));
  for (VectorTile &tile : tiles)
    if (tile.rows > RowGranule && tile.rows < plannedSize(work.rows))
      tile.rows -= tile.rows % RowGranule;
  return tiles;
}

MatmulTile chooseMatmulTileInGroup(const MatmulWork &work, const isa::Machine &machine,
                                   Diagnostics &diagnostics) {
  const bool takesAll = matmulOf(work.nest)->cubeHint || plannedSize(work.k) >= DeepProduct;
  return chooseMatmulTile(work, takesAll ? oneGroupOf(machine) : shareOfGroup(machine), diagnostics);
}

} // namespace ptoc::ascend
