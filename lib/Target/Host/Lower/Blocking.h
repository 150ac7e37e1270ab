#pragma once

// Sizes that fit the work to a CPU's registers and caches. None depends on the number of threads, so no
// result does.

#include "Passes/TargetModel.h"
#include "Target/Host/Image/CpuLevel.h"

namespace ptoc::host {

/// The constants of Kernels/ptoc_multiply.h and ptoc_dots.h.
struct MatmulBlocking {
  explicit MatmulBlocking(const CpuLevel &cpu);

  /// How many elements of the depth one lane multiplies at once.
  int64_t groupOf(DType dtype) const;

  const CpuLevel &cpu;
  int64_t panelVectors; ///< The width of a register tile.
  int64_t panel;        ///< The same in elements.
  int64_t blockFloats;  ///< The part of B that stays in the second-level cache.
  int64_t dotRows;      ///< The most rows of a deep product that dot products serve; at most `fewRows`.
  int64_t depthBlock = 1024;
  int64_t keptFloats = 1 << 20; ///< The most of B that stays packed from one trip to the next.
  int64_t fewRows = 24;         ///< Up to this many rows, B is streamed and not packed.
  int64_t constantRows = 48;    ///< With more rows, packing a constant B in each launch costs little.
  int64_t thinLines = 4;        ///< Up to this many rows or columns, dot products may be quicker.
  int64_t streamDepth = 16;     ///< The rows of B that are streamed side by side.
};

std::vector<VectorTile> chooseVectorTiles(const VectorWork &work);
Sym shouldShareSweep(const VectorWork &work, VectorTile tile);
MatmulTile chooseMatmulTile(const MatmulWork &work, const CpuLevel &cpu);

} // namespace ptoc::host
