#pragma once

#include "Driver/Session.h"
#include "IR/Graph.h"
#include "Launch/Executor.h"

namespace ptoc {

/// Launches the kernels of a Tensor Graph on the reference interpreter.
std::unique_ptr<Executor> createReferenceExecutor(const Program &program, bool strictValid, Session &session);

} // namespace ptoc
