#pragma once

#include "Target/Host/Lower/Frame.h"

namespace ptoc::host {

/// What one sweep of a run fetches for the others.
struct Prefetches {
  const Sweep *issuer = nullptr;
  llvm::SmallVector<const Op *, 4> loads;  ///< Their next tiles are fetched.
  llvm::SmallVector<const Op *, 4> stores; ///< Their own tiles are, so they do not bypass the cache.
};

/// The loop nest of one sweep. Every result that is needed outside the sweep must be allocated.
Code emitSweep(const Sweep &sweep, const Prefetches &prefetches, Frame &frame);

} // namespace ptoc::host
