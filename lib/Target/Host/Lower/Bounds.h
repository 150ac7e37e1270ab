#pragma once

// Bounds on narrow integers. Those are computed in 32 bits, and need no wrapping if they stay in their type.

#include "IR/Graph.h"

namespace ptoc::host {

/// Whether the exact result of `op`, on integers, is known to fit its type.
bool staysInType(const Op &op);

/// The count of a shift, if it is a constant within the width of the type.
std::optional<int64_t> constantCountOf(const Op &shift);

} // namespace ptoc::host
