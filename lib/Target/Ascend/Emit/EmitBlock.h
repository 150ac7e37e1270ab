#pragma once

#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

struct BlockText {
  std::string definition; ///< Of a function that runs the trips [begin, end).
  std::string call;       ///< Of that function, from the launcher's `runBlock`.
};

BlockText emitBlock(const Program &program, const Block &block, const std::string &function);

} // namespace ptoc::isa
