#pragma once

#include "Runtime/Module/ControlProgram.h"
#include "Runtime/Schedule/Batch.h"

namespace ptoc::runtime {

/// Copies of a launch's parameters in a device's own memory, which is kept for the next launch.
class Staging {
public:
  explicit Staging(DeviceMemory &memory) : memory(memory) {}

  /// Points `parameters` at their copies. Outputs are copied too, since a kernel may leave parts as they are.
  void copyIn(std::span<Buffer> parameters);
  void copyOut(std::span<const Buffer> parameters);
  /// One element of any buffer, in the host's memory. Valid until the next call.
  const std::byte *fetch(control::BufferId id, const Buffer &buffer, int64_t offset, int64_t size);

private:
  struct Copy {
    std::byte *original = nullptr;
    std::shared_ptr<std::byte> onDevice;
    int64_t capacity = 0;
  };

  DeviceMemory &memory;
  std::vector<Copy> copies;
  int64_t element = 0;
};

} // namespace ptoc::runtime
