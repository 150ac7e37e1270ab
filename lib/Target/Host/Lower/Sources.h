#pragma once

#include "Target/Backend.h"
#include "Target/Host/Image/CpuLevel.h"

namespace ptoc::host {

/// All the C of a module.
struct Sources {
  std::vector<SourceFile> blocks;
  std::vector<SourceFile> support; ///< Headers, and .c files that are compiled apart from the blocks.
  int64_t scratchBytes = 0;
};

Sources emitSources(const Program &program, const CpuLevel &cpu);

} // namespace ptoc::host
