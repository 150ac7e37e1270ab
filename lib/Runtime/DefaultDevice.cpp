#include "Runtime/Runtime.h"
#include "Target/Ascend/Device/VendorDevices.h"
#include "Target/Ascend/Simulator/Simulator.h"
#include "Target/Host/Device/HostDevice.h"

namespace ptoc::runtime {

std::unique_ptr<Device> createDefaultDevice(const DeviceCode &code) {
  if (code.library)
    return code.library->device == DeviceKind::Npu ? createNpuDevice(code, *code.library)
                                                   : createVendorSimulator(code, *code.library);
  return code.target == TargetKind::Host ? createHostDevice(code) : createSimulator(code);
}

} // namespace ptoc::runtime
