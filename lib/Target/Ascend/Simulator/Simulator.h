#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Module/DeviceCode.h"
#include "Target/Ascend/Isa/Machine.h"

#include <memory>

namespace ptoc {

/// A device that runs Ascend code on modelled cores. It keeps no reference to `code`.
/// Throws `BadModule` if the code is damaged or breaks a rule of the instruction set.
std::unique_ptr<Device> createSimulator(const DeviceCode &code);
/// For a part that has more cores than the target's, and so more bandwidth in all.
std::unique_ptr<Device> createSimulatorWithCores(const DeviceCode &code, int cubeCores);

} // namespace ptoc
