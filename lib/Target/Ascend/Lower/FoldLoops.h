#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// Makes each independent loop whose work is one vector nest an axis of that nest, so that tiles can span its
/// trips. Its checks stay behind, in a loop of their own.
void foldLoops(Program &program, Function &kernel);

} // namespace ptoc
