#include "Runtime/Module/DeviceCode.h"

namespace ptoc {

std::string_view nameOf(TargetKind target) {
  constexpr std::string_view Names[] = {"a2a3", "host", "a5"};
  return Names[static_cast<int>(target)];
}

std::optional<TargetKind> parseTargetKind(std::string_view name) {
  for (TargetKind target : {TargetKind::A2A3, TargetKind::Host, TargetKind::A5})
    if (nameOf(target) == name)
      return target;
  return std::nullopt;
}

std::string_view nameOf(DeviceKind device) {
  constexpr std::string_view Names[] = {"sim", "vendor-sim", "vendor-emu", "npu"};
  return Names[static_cast<int>(device)];
}

std::optional<DeviceKind> parseDeviceKind(std::string_view name) {
  for (DeviceKind device : {DeviceKind::Sim, DeviceKind::VendorSim, DeviceKind::VendorEmu, DeviceKind::Npu})
    if (nameOf(device) == name)
      return device;
  return std::nullopt;
}

std::string_view nameOf(CoreKind core) {
  constexpr std::string_view Names[] = {"vector", "cube", "host"};
  return Names[static_cast<int>(core)];
}

} // namespace ptoc
