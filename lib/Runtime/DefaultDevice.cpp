#include "Runtime/Host/HostDevice.h"
#include "Runtime/Runtime.h"
#include "Simulator/Simulator.h"

namespace ptoc::runtime {

std::unique_ptr<Device> createDefaultDevice(const DeviceCode &code) {
  return code.target == TargetKind::Host ? createHostDevice(code) : createSimulator(code);
}

} // namespace ptoc::runtime
