#include "Target/Ascend/Device/LauncherDevice.h"
#include "Target/Ascend/Device/VendorDevices.h"

namespace ptoc {
namespace {

class VendorSimulator final : public vendor::LauncherDevice {
public:
  VendorSimulator(const DeviceCode &code, const DeviceLibrary &library)
      : LauncherDevice(code, library, isa::machineFor(code.target).cubeCores) {}

private:
  void run(vendor::TaskTable &table) override { launch(table.words().data(), 0); }
};

} // namespace

std::unique_ptr<Device> createVendorSimulator(const DeviceCode &code, const DeviceLibrary &library) {
  return std::make_unique<VendorSimulator>(code, library);
}

} // namespace ptoc
