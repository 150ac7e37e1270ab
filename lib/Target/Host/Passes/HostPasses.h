#pragma once

// The host's own passes. They run after `form-tasks`, on the nests in tasks and on those outside.

#include "IR/Builder.h"

namespace ptoc::host {

void formGroupedProducts(Function &kernel);
void formStrips(Function &kernel);

} // namespace ptoc::host
