#pragma once

#include "IR/Graph.h"

namespace ptoc::ascend {

void keepScalarsOnDevice(Function &kernel);

} // namespace ptoc::ascend
