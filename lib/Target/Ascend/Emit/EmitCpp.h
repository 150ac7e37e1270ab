#pragma once

#include "Support/SourceFile.h"
#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

/// PTO-ISA C++17 for a verified program: one file for each block, in order, then the launcher, which includes
/// them all, the headers and a Makefile.
/// In the library ptocAscendEmit.
std::vector<SourceFile> emitCpp(const Program &program);

} // namespace ptoc::isa
