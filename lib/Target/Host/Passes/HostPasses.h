#pragma once

#include "IR/Builder.h"

namespace ptoc::host {

/// On the Tensor Graph.
void countMatches(Function &kernel);

// These run after `form-tasks`, on the nests in tasks and on those outside.
void formGroupedProducts(Function &kernel);
void formStrips(Function &kernel);

} // namespace ptoc::host
