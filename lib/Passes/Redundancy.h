#pragma once

#include "IR/Graph.h"

#include <unordered_map>

namespace ptoc {

/// Finds an earlier operation that is the same as a new one in kind, operands, attributes and type.
class RedundancyTable {
public:
  /// The earlier twin of `op`, or `op` itself, which is then remembered. Operations with different
  /// `version`s, such as reads on either side of a write, are never twins.
  Op *canonical(Op *op, uint64_t version = 0);

private:
  std::unordered_multimap<uint64_t, std::pair<Op *, uint64_t>> seen;
};

} // namespace ptoc
