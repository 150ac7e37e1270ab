#include "Target/Ascend/Device/LauncherDevice.h"

#include <cstring>

namespace ptoc::vendor {

LauncherDevice::LauncherDevice(const DeviceCode &code, const DeviceLibrary &built, int cubeCores)
    : program(isa::decode(code)), library(built.bytes),
      entry(library.function<ptoc_table::Launch>("ptoc_launch_v1")), cubeCores(cubeCores),
      table(program, cubeCores) {}

void LauncherDevice::runBatch(std::span<const Wave> waves) {
  table.fill(waves);
  run(table);
  table.checkReports();
  tasks += table.taskCount();
}

void LauncherDevice::launch(void *onDevice, uint64_t syncAddress) const {
  // Every launch of the process goes to the default stream. On two streams, two dispatchers could each hold
  // some of the cores, and wait at their barriers for ever.
  if (const int failure = entry(static_cast<int64_t *>(onDevice), cubeCores, syncAddress, nullptr))
    throw Error(ErrorCode::DeviceUnavailable,
                std::string("cannot start the cores: ") + std::strerror(failure));
}

} // namespace ptoc::vendor
