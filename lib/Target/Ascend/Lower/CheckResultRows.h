#pragma once

#include "IR/Graph.h"

namespace ptoc::ascend {

void checkResultRows(Function &kernel);

} // namespace ptoc::ascend
