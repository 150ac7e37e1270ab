#pragma once

#include "Support/SourceFile.h"
#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

/// For vendor-emu, a call before each instruction tells the emulator its number in the program, counted as
/// `forEachStatement` goes, and where its operands are.
enum class Steps : uint8_t { Unmarked, Marked };

/// PTO-ISA C++17 for a verified program: one file for each block, in order, then the launcher, which includes
/// them all, the headers and a Makefile.
/// In the library ptocAscendEmit.
std::vector<SourceFile> emitCpp(const Program &program, Steps steps = Steps::Unmarked);

} // namespace ptoc::isa
