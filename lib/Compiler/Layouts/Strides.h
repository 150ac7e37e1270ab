#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// Lets the first `axes` axes of a parameter of a Tensor Graph have strides that are known only at launch.
void addStrides(Function &kernel, llvm::StringRef parameter, int axes, Diagnostics &diagnostics);

} // namespace ptoc
