#pragma once

#include "Passes/Nest/Access.h"

namespace ptoc::host {

/// A store, and the nest that holds it.
struct Producer {
  Op *nest;
  Access store;
};

/// The stores that give a temporary its contents, as `region[position]` sees them. None unless the region
/// allocates it, and only plain nests write it, each element at most once.
std::vector<Producer> producersOf(const Value *buffer, const Region &region, size_t position);

/// Whether an operation from `first` to `last` of the region, both included, writes `buffer`.
bool isWrittenBetween(Value *buffer, const Region &region, const Op *first, const Op *last);

/// Visits each region after those nested in it. The flag tells whether it is inside a task.
void walkRegionsOfNests(Region &region, llvm::function_ref<void(Region &, bool insideTask)> visit,
                        bool insideTask = false);

} // namespace ptoc::host
