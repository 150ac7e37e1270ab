#include "Target/Ascend/Device/Acl.h"
#include "Target/Ascend/Device/LauncherDevice.h"
#include "Target/Ascend/Device/VendorDevices.h"

#include <bit>

namespace ptoc {
namespace {

/// A base, so that ACL is loaded before the launcher's library and outlives it.
struct WithAcl {
  vendor::Acl acl;
};

class NpuDevice final : WithAcl, public vendor::LauncherDevice {
public:
  NpuDevice(const DeviceCode &code, const DeviceLibrary &library)
      : LauncherDevice(code, library, acl.cubeCores()),
        syncAddress(code.target == TargetKind::A2A3 ? acl.syncAddress() : 0) {}

  DeviceMemory *memory() override { return &acl; }

private:
  void run(vendor::TaskTable &table) override {
    const vendor::Acl::Visit visit(acl);
    const std::span<const std::byte> bytes = std::as_bytes(table.words());
    if (capacity < bytes.size()) {
      onDevice = acl.allocate(static_cast<int64_t>(std::bit_ceil(bytes.size())));
      capacity = std::bit_ceil(bytes.size());
    }
    acl.copyIn(onDevice.get(), bytes);
    launch(onDevice.get(), syncAddress);
    acl.synchronise();
    acl.copyOut(std::as_writable_bytes(table.reports()), onDevice.get());
  }

  const uint64_t syncAddress;
  std::shared_ptr<std::byte> onDevice; ///< The table.
  size_t capacity = 0;
};

} // namespace

std::unique_ptr<Device> createNpuDevice(const DeviceCode &code, const DeviceLibrary &library) {
  return std::make_unique<NpuDevice>(code, library);
}

} // namespace ptoc
