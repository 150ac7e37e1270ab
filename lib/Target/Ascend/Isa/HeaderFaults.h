#pragma once

#include "Target/Ascend/Isa/Program.h"

/// Where the device headers overflow a field of an intrinsic or fail to compile, and how the C++ gets round
/// it. The headers choose their path by the tiles' C++ types, so this depends on types and capacities alone.
namespace ptoc::isa {

/// Whether the destination must be declared with `DYNAMIC` valid columns, even if all are valid. That selects
/// a path of the headers that goes row by row.
bool needsDynamicColumns(const Block &block, const Instr &instr);

/// If the instruction must be issued for some rows at a time, how many.
std::optional<int64_t> stripRowsFor(const Block &block, const Instr &instr);

/// If the target's headers refuse the type of an instruction that only moves bits, the type to declare
/// instead.
std::optional<DType> standInTypeFor(TargetKind target, Opcode op, DType type);

/// Why no declaration of its tiles makes the instruction right; empty if one does.
std::string findNarrowing(const Block &block, const Instr &instr);

} // namespace ptoc::isa
