#pragma once

#include "IR/Graph.h"
#include "Target/Host/Image/CpuLevel.h"

namespace ptoc::host {

/// A rough price for applying tile operations to one vector.
int64_t cyclesPerVector(llvm::ArrayRef<const Op *> ops);

/// Roughly the cycles of a block's first trip, in terms of its scalar parameters. The device decides by it
/// how finely to share out a grid, and whether to share it at all.
Sym tripCost(const Function &block, const CpuLevel &cpu);

} // namespace ptoc::host
