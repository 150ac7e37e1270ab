#pragma once

#include "Target/Ascend/Simulator/Marks.h"

namespace ptoc::sim {

using OperandMarks = std::array<Marks, isa::MaxTiles>;

/// The marks of what an operation on chip will write, row by row, given those of what it reads. `ub` is the
/// memory itself, for masks and indices.
void spreadPoison(const isa::Operation &operation, const OperandMarks &operands, const std::byte *ub,
                  std::vector<Mark> &result);

} // namespace ptoc::sim
