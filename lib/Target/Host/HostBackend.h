#pragma once

#include "Target/Backend.h"

namespace ptoc {

struct HostOptions {
  std::string cpu = "native"; ///< Or the name of one of `host::CpuLevels`.
};

/// Throws `BadUsage` if the CPU is unknown.
std::unique_ptr<Backend> createHostBackend(const HostOptions &options);

} // namespace ptoc
