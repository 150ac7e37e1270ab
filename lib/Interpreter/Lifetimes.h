#pragma once

#include "IR/Graph.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc::reference {

/// For each operation, the ids of the values of its own region that nothing after it uses.
using LastUses = llvm::DenseMap<const Op *, llvm::SmallVector<uint32_t, 2>>;

LastUses findLastUses(const Function &kernel);

} // namespace ptoc::reference
