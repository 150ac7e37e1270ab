#pragma once

#include "Passes/TargetModel.h"

namespace ptoc {

/// The first step of `expand`. Afterwards only the products that the target has kept take a coded type.
void lowerCodedTypes(Function &kernel, const TargetModel &target);

} // namespace ptoc
