#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// Checks the operand count, attributes, result and regions of `op`, so that its accessors cannot fail.
void verifyStructure(const Op &op);

/// Checks structure, then scopes, then types. Throws `InvalidGraph` at the first fault.
void verify(const Program &program);

} // namespace ptoc
