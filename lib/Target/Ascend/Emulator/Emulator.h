#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Module/DeviceCode.h"

namespace ptoc {

/// Runs a library that was built for `vendor-emu`: PTO-ISA's A2/A3 device headers, over emulated intrinsics.
/// It keeps no reference to its arguments.
std::unique_ptr<Device> createEmulator(const DeviceCode &code, const DeviceLibrary &library);

} // namespace ptoc
