#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Module/DeviceCode.h"

#include <memory>

namespace ptoc {

/// Loads the native code into this process; the device does not refer to `code` afterwards.
/// Throws `DeviceUnavailable` if this CPU lacks its instructions.
std::unique_ptr<Device> createHostDevice(const DeviceCode &code);

} // namespace ptoc
