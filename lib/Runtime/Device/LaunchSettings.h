#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Module/Printing.h"

namespace ptoc {

inline constexpr int MaxThreads = 1024;

/// Memory of the device that a launch runs on.
struct LentMemory {
  std::byte *start; ///< Aligned as temporaries are.
  int64_t bytes;
};

/// None of these changes a bit of a result.
struct LaunchSettings {
  std::optional<int> stitchMax;             ///< By default, the module's.
  std::optional<int64_t> maxWorkspaceBytes; ///< A hard limit.
  DeviceOptions device;
  PrintHook print = {};                     ///< Without one, `print` does nothing and costs nothing.
  std::optional<LentMemory> workspace = {}; ///< In place of the runtime's own.
};

struct LaunchStats {
  int64_t calls = 0;
  int64_t waves = 0;
  int64_t batches = 0;
  int64_t workspaceBytes = 0; ///< The peak.
  int64_t blocks = 0;         ///< The distinct blocks that the kernel can call.
  DeviceStats device;
};

} // namespace ptoc
