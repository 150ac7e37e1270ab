#pragma once

#include "IR/Graph.h"
#include "Runtime/Module/Signature.h"

namespace ptoc {

/// Of the kernels of a Tensor Graph that can be launched. Each says which of its integer inputs steer it.
std::vector<Signature> signaturesOf(const Program &program);

} // namespace ptoc
