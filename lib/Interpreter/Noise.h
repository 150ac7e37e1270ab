#pragma once

#include "IR/Graph.h"
#include "Interpreter/Tensor.h"

namespace ptoc::reference {

/// Whether a target may round the result of `op` otherwise than the reference: a sum or a function of floats.
bool isInexact(const Op &op);

using Computation = llvm::function_ref<Tensor(llvm::ArrayRef<const Tensor *> operands, const Layout &result)>;

/// The result of an inexact `op`, off by a little more than a target's may be. The seeds 2n and 2n + 1 err
/// in opposite directions.
Tensor computeWithNoise(const Op &op, llvm::ArrayRef<const Tensor *> operands, const Layout &result,
                        Computation compute, uint64_t seed);

} // namespace ptoc::reference
