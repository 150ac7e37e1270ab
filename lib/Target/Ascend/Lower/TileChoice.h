#pragma once

#include "Passes/TargetModel.h"
#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::ascend {

/// As `TargetModel::vectorTiles`. Each tile has been lowered on trial, so its blocks are known to fit UB.
std::vector<VectorTile> chooseVectorTiles(const VectorWork &work, std::optional<VectorTile> hint,
                                          const isa::Machine &machine);
MatmulTile chooseMatmulTile(const MatmulWork &work, const isa::Machine &machine, Diagnostics &diagnostics);

/// What to plan for: the bound of a size, or a large number if it has none.
inline int64_t plannedSize(Sym size) { return std::clamp<int64_t>(size.range().high, 1, int64_t{1} << 20); }

/// The least multiple of `granule` that covers `extent` in as few pieces as `most` does.
inline int64_t evenPiece(int64_t extent, int64_t most, int64_t granule) {
  most = std::max(granule, most / granule * granule);
  return roundUp(ceilDiv(extent, ceilDiv(extent, most)), granule);
}

} // namespace ptoc::ascend
