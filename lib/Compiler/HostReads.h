#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// Warns of each element that the control program of an Execute Graph reads, since a launch on an NPU's own
/// tensors has to wait for it.
void warnOfHostReads(const Program &program, Diagnostics &diagnostics);

} // namespace ptoc
