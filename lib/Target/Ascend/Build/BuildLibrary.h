#pragma once

#include "Target/Ascend/Isa/Program.h"

/// `ptoIsa` is `--pto-isa`, or empty. These throw `DeviceUnavailable` if a tool or the headers are missing,
/// and `ToolFailed` if the compiler fails.
namespace ptoc::isa {

/// `code` with a library for one of the vendor's devices, compiled from its C++. For `vendor-emu` on a5, the
/// C++ is only checked, and there is no library.
DeviceCode builtFor(const DeviceCode &code, DeviceKind device, const std::string &ptoIsa);

/// The same, if `code` holds a library from C++ that has since been corrected.
std::optional<DeviceCode> rebuiltIfOutdated(const DeviceCode &code, const std::string &ptoIsa);

} // namespace ptoc::isa
