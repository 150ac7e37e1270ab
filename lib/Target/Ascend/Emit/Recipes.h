#pragma once

#include "Target/Ascend/Isa/Program.h"

/// How the emitted files are built, by ptoc and by the emitted Makefile alike.
namespace ptoc::isa {

inline constexpr std::string_view LauncherFile = "launcher.cpp";

/// What makes a shared library of the launcher, but for the include path and the output's name.
std::string compilerFlagsFor(DeviceKind device, TargetKind target);
std::string makefileFor(TargetKind target);
/// PTO-ISA's CPU simulator then needs a compiler with `std::bfloat16_t`.
bool usesBf16(const Program &program);

} // namespace ptoc::isa
