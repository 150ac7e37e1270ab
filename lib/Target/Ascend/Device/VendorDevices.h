#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Module/DeviceCode.h"

/// The devices that run a built library. They keep no reference to their arguments.
namespace ptoc {

/// PTO-ISA's CPU simulator.
std::unique_ptr<Device> createVendorSimulator(const DeviceCode &code, const DeviceLibrary &library);
/// The NPU that its first launch names; or else that thread's, or else the first. Throws `DeviceUnavailable`
/// without CANN.
std::unique_ptr<Device> createNpuDevice(const DeviceCode &code, const DeviceLibrary &library);

} // namespace ptoc
