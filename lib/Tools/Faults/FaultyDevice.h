#pragma once

#include "Runtime/Device/Device.h"

/// Wrappers round a sound device that do what a faulty runtime would. Only `--inject-fault` makes them.
namespace ptoc {

/// All temporaries get the same address.
std::unique_ptr<Device> withOverlappingTemporaries(std::unique_ptr<Device> device);

/// The calls of a batch run `stitchMax` at a time, whatever they depend on. `stitchMax` must outlive the
/// result, and may change between launches.
std::unique_ptr<Device> withoutDependences(std::unique_ptr<Device> device, const int &stitchMax);

} // namespace ptoc
