#pragma once

#include "IR/Graph.h"
#include "Runtime/Module/SourceMap.h"

namespace ptoc {

/// `program` is an Execute Graph whose calls all name blocks.
SourceMap buildSourceMap(const Program &program);

} // namespace ptoc
