#pragma once

#include "IR/Graph.h"

namespace ptoc::ascend {

void multiplyByteWeightsInPlace(Function &kernel);

} // namespace ptoc::ascend
