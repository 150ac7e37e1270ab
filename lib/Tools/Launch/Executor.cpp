#include "Tools/Launch/Executor.h"

#include "Runtime/Runtime.h"

namespace ptoc {
namespace {

class ModuleExecutor : public Executor {
public:
  explicit ModuleExecutor(Module module) : runtime(std::move(module)) {}

  std::vector<Signature> signatures() const override {
    const std::vector<Kernel> &kernels = runtime.module().kernels;
    std::vector<Signature> all(kernels.size());
    std::ranges::transform(kernels, all.begin(), &Kernel::signature);
    return all;
  }

  LaunchStats launch(size_t kernel, const Arguments &arguments, const LaunchSettings &settings) override {
    return runtime.launch(kernel, arguments, settings);
  }

  std::optional<std::vector<bool>> planEstimate(size_t kernel) override {
    return runtime.planEstimate(kernel);
  }

  const Module *module() const override { return &runtime.module(); }

private:
  runtime::Runtime runtime;
};

} // namespace

std::unique_ptr<Executor> createModuleExecutor(Module module) {
  return std::make_unique<ModuleExecutor>(std::move(module));
}

} // namespace ptoc
