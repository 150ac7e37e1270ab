#pragma once

#include "IR/Graph.h"

#include <optional>

namespace ptoc::frontend {

/// If the way that `index` was made shows that no valid element is negative: a number that none exceeds.
std::optional<Sym> highestIndexIn(const Value *index);

} // namespace ptoc::frontend
