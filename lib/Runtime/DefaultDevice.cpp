#include "Runtime/Runtime.h"
#include "Target/Ascend/Build/BuildLibrary.h"
#include "Target/Ascend/Device/VendorDevices.h"
#include "Target/Ascend/Emulator/Emulator.h"
#include "Target/Ascend/Simulator/Simulator.h"
#include "Target/Host/Device/HostDevice.h"

namespace ptoc::runtime {
namespace {

std::unique_ptr<Device> createLibraryDevice(const DeviceCode &code, const DeviceLibrary &library) {
  switch (library.device) {
  case DeviceKind::Npu: return createNpuDevice(code, library);
  case DeviceKind::VendorEmu: return createEmulator(code, library);
  default: return createVendorSimulator(code, library);
  }
}

} // namespace

std::unique_ptr<Device> createDefaultDevice(const DeviceCode &code) {
  if (!code.library)
    return code.target == TargetKind::Host ? createHostDevice(code) : createSimulator(code);
  if (const std::optional<DeviceCode> rebuilt = isa::rebuiltIfOutdated(code, ""))
    return createLibraryDevice(*rebuilt, *rebuilt->library);
  return createLibraryDevice(code, *code.library);
}

} // namespace ptoc::runtime
