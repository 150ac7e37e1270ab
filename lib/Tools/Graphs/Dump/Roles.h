#pragma once

#include "Target/Ascend/Instr.h"

/// What an operation of any stage does, in the terms of a dump.
namespace ptoc::dump {

bool declaresStorage(const Op &op);
bool isAlias(const Op &op);
bool isExtraction(const Op &op);

/// One of the names in `role`.
const char *roleOf(const Op &op);
isa::Role accessOf(const Op &op, size_t operand);
/// Whether a write or a footprint surely leaves nothing of what `target` held.
bool covers(const Op &op, const Value &target);

} // namespace ptoc::dump
