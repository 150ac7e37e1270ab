#pragma once

#include "Compiler/Context.h"
#include "Compiler/Signatures.h"
#include "Interpreter/Interpreter.h"
#include "Tools/Launch/Executor.h"

namespace ptoc {

/// Runs the kernel of `program` that `arguments` are for.
void runOnReference(const Program &program, const Arguments &arguments, ReferenceSettings settings);

/// Launches the kernels of a Tensor Graph on the reference interpreter.
std::unique_ptr<Executor> createReferenceExecutor(const Program &program, bool strictValid, Context &context);

} // namespace ptoc
