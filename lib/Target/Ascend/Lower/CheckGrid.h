#pragma once

#include "IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc::ascend {

/// The `let` or `load_scalar` behind each variable that the control program no longer computes.
using DeviceScalars = llvm::DenseMap<const SymNode *, Op *>;

/// Appends a grid for the vector cores that does what `statements` do: they only read scalars and check them.
/// The first of its trips to fail gives the error that the statements would.
void buildCheckGrid(const Builder &builder, llvm::ArrayRef<Op *> statements, const DeviceScalars &scalars,
                    int64_t cores);

} // namespace ptoc::ascend
