#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Module/DeviceCode.h"

#include <memory>

namespace ptoc {

/// A device that runs Ascend code on modelled cores. It keeps no reference to `code`.
/// Throws `BadModule` if the code is damaged or breaks a rule of the instruction set.
std::unique_ptr<Device> createSimulator(const DeviceCode &code);

} // namespace ptoc
