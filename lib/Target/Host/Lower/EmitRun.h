#pragma once

#include "Target/Host/Lower/Frame.h"

namespace ptoc::host {

/// Appends the sweeps for a run of straight-line tile operations to the innermost scope of `frame`.
void emitRun(llvm::ArrayRef<const Op *> ops, Frame &frame);

/// Whether `value` is recomputed by each sweep that uses it, and so needs no sweep of its own.
bool isRecomputed(const Value *value, const Uses &uses);

} // namespace ptoc::host
