#pragma once

#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

struct BlockText {
  std::string definition; ///< Of a function that runs the trips [begin, end).
  std::string call;       ///< Of that function, from the launcher's `runBlock`.
};

/// `nextStep` counts the instructions if they are to be marked, and is null if not.
BlockText emitBlock(const Program &program, const Block &block, const std::string &function, int *nextStep);

} // namespace ptoc::isa
