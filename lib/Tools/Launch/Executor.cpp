#include "Tools/Launch/Executor.h"

#include "Runtime/Runtime.h"
#include "Tools/Faults/FaultyDevice.h"

namespace ptoc {
namespace {

class ModuleExecutor : public Executor {
public:
  explicit ModuleExecutor(Module module)
      : fault(module.fault),
        runtime(std::move(module), [this](const DeviceCode &code) { return createDevice(code); }) {}

  std::vector<Signature> signatures() const override {
    const std::vector<Kernel> &kernels = runtime.module().kernels;
    std::vector<Signature> all(kernels.size());
    std::ranges::transform(kernels, all.begin(), &Kernel::signature);
    return all;
  }

  LaunchStats launch(size_t kernel, const Arguments &arguments, const LaunchSettings &settings) override {
    if (fault)
      stitchMax = settings.stitchMax.value_or(runtime.module().stitchMax);
    return runtime.launch(kernel, arguments, settings);
  }

  std::optional<std::vector<bool>> planEstimate(size_t kernel) override {
    return runtime.planEstimate(kernel);
  }

  const Module *module() const override { return &runtime.module(); }

private:
  std::unique_ptr<Device> createDevice(const DeviceCode &code) const {
    std::unique_ptr<Device> device = runtime::createDefaultDevice(code);
    if (fault == InjectedFault::GmReuse)
      return withOverlappingTemporaries(std::move(device));
    if (fault == InjectedFault::Stitch)
      return withoutDependences(std::move(device), stitchMax);
    return device;
  }

  const std::optional<InjectedFault> fault;
  int stitchMax = DefaultStitchMax; ///< Of the current launch.
  runtime::Runtime runtime;
};

} // namespace

std::unique_ptr<Executor> createModuleExecutor(Module module) {
  return std::make_unique<ModuleExecutor>(std::move(module));
}

} // namespace ptoc
