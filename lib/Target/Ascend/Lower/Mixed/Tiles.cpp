#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Lower/TileChoice.h"

namespace ptoc::ascend {
namespace {

/// One core of each kind, with half of each memory, so that a nest can load while the one before it computes.
isa::Machine shareOfGroup(const isa::Machine &machine) {
  isa::Machine share = machine;
  share.cubeCores = share.vectorCores = 1;
  share.libraryBytes /= 2;
  for (isa::Memory memory : {isa::Memory::UB, isa::Memory::L1, isa::Memory::L0C})
    share.memoryBytes[static_cast<int>(memory)] /= 2;
  return share;
}

} // namespace

std::vector<VectorTile> chooseVectorTilesInGroup(const VectorWork &work, const isa::Machine &machine) {
  // Each tile's part of a column then starts on a block, so that the column can stay in UB.
  constexpr int64_t RowGranule = isa::BlockBytes / sizeof(float);
  std::vector<VectorTile> tiles = chooseVectorTiles(work, std::nullopt, shareOfGroup(machine));
  for (VectorTile &tile : tiles)
    if (tile.rows > RowGranule && tile.rows < plannedSize(work.rows))
      tile.rows -= tile.rows % RowGranule;
  return tiles;
}

MatmulTile chooseMatmulTileInGroup(const MatmulWork &work, const isa::Machine &machine,
                                   Diagnostics &diagnostics) {
  return chooseMatmulTile(work, shareOfGroup(machine), diagnostics);
}

} // namespace ptoc::ascend
