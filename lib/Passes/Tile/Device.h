#pragma once

// The parts of the `tile` pass for a device: many vector cores, which copy runs of memory and work along
// rows. They apply to a nest that is not inside a task.

#include "Passes/Tile/Tiling.h"

namespace ptoc {

inline bool isSpreadOverDevice(const TilingContext &context) {
  return !context.insideTask && context.target.isDevice();
}

/// Work that is shared out is cut into this many pieces. The order of a shared sum depends on it, so it is
/// the same for all devices.
inline constexpr int64_t DeviceShares = 48;

/// How many pieces each of `trips` can be cut into before every core has one; at least 1.
inline Sym sharesForEach(Sym trips, const TilingContext &context) {
  return max(floorDiv(DeviceShares, max(trips * context.copies, 1)), 1);
}

/// Computes `value`, of a vector nest, into a row-major temporary, and makes that nest load it from there.
void stageValue(const Builder &builder, const Op &nest, Value *value, const TilingContext &context);

/// Rewrites the loads that would take a DMA line for each element of the last axis. It applies inside a task
/// too. On the host, it only copies what would be collected again and again.
void avoidStridedLoads(const Builder &builder, Op &nest, const TilingContext &context);

/// After `arrangeAxes`: swaps the last two axes if the last is too short to fill the vector unit.
void turnShortRows(Op &nest);

/// For an arranged nest: when `buildSharedScatter` is the faster. It is the constant 0 if that does not
/// apply.
Sym sharesScatter(const Op &nest, const TilingContext &context);
void buildSharedScatter(const Builder &builder, const Op &nest, const TilingContext &context);

} // namespace ptoc
