#pragma once

#include "Target/Ascend/Isa/Program.h"

/// The shapes for which the device headers overflow a field of an intrinsic, and say nothing. The headers
/// choose their path by the tiles' C++ types, so this depends on capacities alone.
namespace ptoc::isa {

/// Whether the destination must be declared with `DYNAMIC` valid columns, even if all are valid. That selects
/// a path of the headers that goes row by row.
bool needsDynamicColumns(const Block &block, const Instr &instr);

/// Why no declaration of its tiles makes the instruction right; empty if one does.
std::string findNarrowing(const Block &block, const Instr &instr);

} // namespace ptoc::isa
