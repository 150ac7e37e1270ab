#include "Target/Ascend/Device/Launcher.h"

#include <cstring>

namespace ptoc::vendor {

Launcher::Launcher(const DeviceLibrary &built)
    : library(built.bytes), entry(library.function<ptoc_table::Launch>("ptoc_launch_v1")) {}

void Launcher::launch(void *table, int cubeCores, uint64_t syncAddress, void *stream) const {
  if (const int failure = entry(static_cast<int64_t *>(table), cubeCores, syncAddress, stream))
    throw Error(ErrorCode::DeviceUnavailable,
                std::string("cannot start the cores: ") + std::strerror(failure));
}

bool Launcher::chainsBatches() const {
  try {
    return library.function<void()>("ptoc_chains_batches") != nullptr;
  } catch (const Error &) {
    return false;
  }
}

} // namespace ptoc::vendor
