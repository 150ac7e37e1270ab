#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// The ranks that run a kernel together.
struct World {
  Sym rank, size;
};

/// Empty unless the kernel asks about its ranks, or has a collective.
std::optional<World> findWorld(const Function &kernel);
/// Adds the two dynamic sizes, if need be.
World declareWorld(Function &kernel);

bool containsExchange(const Region &region);

} // namespace ptoc
