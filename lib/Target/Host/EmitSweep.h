#pragma once

#include "Target/Host/Frame.h"

namespace ptoc::host {

/// The loop nest of one sweep. It also prefetches the next tile of each load in `prefetched`. Every result
/// that is needed outside the sweep must be allocated.
Code emitSweep(const Sweep &sweep, llvm::ArrayRef<const Op *> prefetched, Frame &frame);

} // namespace ptoc::host
