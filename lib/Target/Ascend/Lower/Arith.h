#pragma once

#include "IR/OpTable.h"
#include "Target/Ascend/Isa/Instructions.h"

namespace ptoc::ascend {

/// What the device calls the arithmetic of an elementwise operation; `None` if no instruction does it.
isa::Arith arithOf(OpKind kind);

/// Whether the instruction table has a row that does `kind` on whole tiles of `dtype`.
bool hasInstruction(OpKind kind, DType dtype);

} // namespace ptoc::ascend
