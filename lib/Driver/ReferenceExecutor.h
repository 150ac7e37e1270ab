#pragma once

#include "Driver/Session.h"
#include "Interpreter/Interpreter.h"
#include "Tools/Launch/Executor.h"

namespace ptoc {

/// Of the kernels that can be launched.
std::vector<Signature> signaturesOf(const Program &program);
/// Runs the kernel of `program` that `arguments` are for.
void runOnReference(const Program &program, const Arguments &arguments, ReferenceSettings settings);

/// Launches the kernels of a Tensor Graph on the reference interpreter.
std::unique_ptr<Executor> createReferenceExecutor(const Program &program, bool strictValid, Session &session);

} // namespace ptoc
