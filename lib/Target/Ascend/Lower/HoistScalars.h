#pragma once

#include "IR/Graph.h"

namespace ptoc::ascend {

void hoistScalars(Function &kernel);

} // namespace ptoc::ascend
