#pragma once

#include "Support/SourceFile.h"
#include "Target/Ascend/Build/Toolchain.h"
#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

/// One run of a compiler.
struct Recipe {
  Toolchain tools;
  std::vector<SourceFile> files;
  std::vector<std::string> units; ///< The files to compile.
  std::string flags;
  std::string fixOnFailure;
  bool makesLibrary = true;
};

/// The kernels' device branch, once for each kind of core, with ptoc_emu.hpp in the place of bisheng.
Recipe emulatorRecipe(const Program &program, const std::string &ptoIsa);

} // namespace ptoc::isa
