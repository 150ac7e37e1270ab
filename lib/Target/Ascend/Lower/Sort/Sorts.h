#pragma once

// A `sort` keeps its meaning until instructions are selected. It then becomes one call, or several if the
// cores share its lines.

#include "IR/Graph.h"
#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::ascend {

/// The operation of a block whose trips each sort one line of `f32` keys; else null.
const Op *sortIn(const Function &block);

/// Replaces each such block, and the calls of it, with blocks of instructions.
void selectSorts(Program &program, const isa::Machine &machine);

} // namespace ptoc::ascend
