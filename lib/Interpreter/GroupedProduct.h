#pragma once

#include "IR/Graph.h"
#include "Interpreter/Tensor.h"

namespace ptoc::reference {

/// The result of an `instr op="multiply_groups"`, given the value of its `pitch`.
Tensor multiplyGroups(const Op &op, llvm::ArrayRef<const Tensor *> operands, int64_t pitch,
                      const Layout &result);

} // namespace ptoc::reference
