#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Runtime/Module/Arguments.h"
#include "Runtime/Module/Module.h"
#include "Runtime/Pool.h"

#include <array>
#include <functional>
#include <memory>

namespace ptoc::runtime {

using DeviceFactory = std::function<std::unique_ptr<Device>(const DeviceCode &)>;

/// For an Ascend target the device of its library, or else the simulator; this CPU for the host.
std::unique_ptr<Device> createDefaultDevice(const DeviceCode &code);

/// A module that is ready to launch, from any number of threads. Launches that overlap in time each get a
/// device and a workspace of their own, which later launches use again.
class Runtime {
public:
  /// Throws if the module is not valid, or if the device refuses its code.
  explicit Runtime(Module module, DeviceFactory createDevice = createDefaultDevice);
  ~Runtime();

  const Module &module() const { return loaded; }
  /// `arguments` are bound to the kernel's signature. After an error, outputs may be partly written.
  LaunchStats launch(size_t kernel, const Arguments &arguments, LaunchSettings settings);
  /// The size of a lent workspace with which the launch runs as it does with none. Nothing is run, and only
  /// read-only tensors that are not marked as on the device are read.
  int64_t measureWorkspace(size_t kernel, const Arguments &arguments, LaunchSettings settings) const;
  /// For the launches that were left on streams. Throws the first failure that is not yet reported.
  void wait();
  /// As `Device::planEstimate`.
  std::optional<std::vector<bool>> planEstimate(size_t kernel);

private:
  struct Engine;

  LaunchStats launchRank(size_t kernel, const Arguments &arguments, LaunchSettings settings);

  Module loaded;
  DeviceFactory createDevice;
  std::vector<int64_t> blockCounts;
  Pool<Engine> engines;                              ///< For launches whose tensors are all the host's.
  std::array<Pool<Engine>, MostCards> enginesOfCard; ///< For the others.
};

} // namespace ptoc::runtime
