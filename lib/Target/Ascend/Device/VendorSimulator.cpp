#include "Target/Ascend/Device/Launcher.h"
#include "Target/Ascend/Device/VendorDevices.h"

namespace ptoc {
namespace {

class VendorSimulator final : public Device {
public:
  VendorSimulator(const DeviceCode &code, const DeviceLibrary &library)
      : program(isa::decode(code)), launcher(library), cubeCores(isa::machineFor(code.target).cubeCores),
        table(program, cubeCores) {}

  void beginLaunch(const DeviceOptions &) override { tasks = 0; }
  void discard(std::span<std::byte>) override {}
  DeviceStats stats() const override { return {tasks}; }

  void runBatch(std::span<const Wave> waves) override {
    table.fill(waves);
    launcher.launch(table.words().data(), cubeCores, 0, nullptr);
    table.checkReports();
    tasks += table.taskCount();
  }

private:
  const isa::Program program;
  const vendor::Launcher launcher;
  const int cubeCores;
  vendor::TaskTable table;
  int64_t tasks = 0;
};

} // namespace

std::unique_ptr<Device> createVendorSimulator(const DeviceCode &code, const DeviceLibrary &library) {
  return std::make_unique<VendorSimulator>(code, library);
}

} // namespace ptoc
