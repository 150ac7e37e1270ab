#pragma once

#include "Target/Ascend/Isa/Program.h"

#include <unordered_set>

namespace ptoc::sim {

/// What an estimate must compute: all that can reach a loop bound, a branch, a check, an extent or an
/// address. It may hold more, as tiles that share memory are not told apart.
struct Slice {
  std::vector<bool> buffers; ///< By `BufferId`: those whose contents matter.
  std::unordered_set<const isa::Instr *> instrs;
};

Slice sliceForTiming(const isa::Program &program, const control::Program &control);

} // namespace ptoc::sim
