#pragma once

#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

/// Emits `program` as C++ and compiles that for one of the vendor's devices. `ptoIsa` is `--pto-isa`, or
/// empty. Throws `DeviceUnavailable` if a tool or the headers are missing, and `ToolFailed` if the compiler
/// fails.
DeviceLibrary buildLibrary(const Program &program, DeviceKind device, const std::string &ptoIsa);

} // namespace ptoc::isa
