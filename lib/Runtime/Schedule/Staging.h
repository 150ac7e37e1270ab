#pragma once

#include "Runtime/Module/Arguments.h"
#include "Runtime/Module/ControlProgram.h"
#include "Runtime/Schedule/Batch.h"

namespace ptoc::runtime {

/// Copies, in a device's own memory, of the parameters that are not there already. That memory is kept for
/// the next launch.
class Staging {
public:
  explicit Staging(DeviceMemory &memory) : memory(memory) {}

  /// Points `parameters` at their copies. Outputs are copied too, since a kernel may leave parts as they are.
  void copyIn(std::span<Buffer> parameters, const Arguments &arguments);
  void copyOut(std::span<const Buffer> parameters);
  bool isOnHost(control::BufferId id, const Buffer &buffer) const {
    return buffer.isReadOnly && !given->tensor(id).isOnDevice;
  }
  /// One element of any buffer, in the host's memory. Valid until the next call.
  const std::byte *fetch(control::BufferId id, const Buffer &buffer, int64_t offset, int64_t size);

private:
  struct Copy {
    std::shared_ptr<std::byte> onDevice;
    int64_t capacity = 0;
  };

  void copyOutCorner(const TensorArgument &tensor, int64_t elementSize, const std::byte *onDevice);

  DeviceMemory &memory;
  const Arguments *given = nullptr;
  std::vector<Copy> copies;
  int64_t element = 0;
};

} // namespace ptoc::runtime
