#include "Runtime/Schedule/Staging.h"

#include <algorithm>

namespace ptoc::runtime {

void Staging::copyIn(std::span<Buffer> parameters, const Arguments &arguments) {
  given = &arguments;
  copies.resize(std::max(copies.size(), parameters.size()));
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (arguments.tensor(i).isOnDevice)
      continue;
    Buffer &buffer = parameters[i];
    Copy &copy = copies[i];
    if (copy.capacity < buffer.bytes) {
      copy = {}; // The device may have no room for both.
      copy = {.onDevice = memory.allocate(buffer.bytes), .capacity = buffer.bytes};
    }
    buffer.data = copy.onDevice.get();
    if (buffer.bytes > 0)
      memory.copyIn(buffer.data, std::span(arguments.tensor(i).data, buffer.bytes));
  }
}

void Staging::copyOut(std::span<const Buffer> parameters) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    const TensorArgument &tensor = given->tensor(i);
    if (parameters[i].isReadOnly || tensor.isOnDevice || tensor.bytes == 0)
      continue;
    if (tensor.corner.empty())
      memory.copyOut(std::span(tensor.data, tensor.bytes), parameters[i].data);
    else
      copyOutCorner(tensor, sizeOf(given->signature().parameters[i].dtype), parameters[i].data);
  }
}

/// What lies between the rows may be another output's.
void Staging::copyOutCorner(const TensorArgument &tensor, int64_t elementSize, const std::byte *onDevice) {
  std::vector<std::byte> all(tensor.bytes);
  memory.copyOut(all, onDevice);
  const int64_t pitch = tensor.shape.back() * elementSize;
  for (int64_t start = 0; start < tensor.bytes; start += pitch) {
    bool isInside = true;
    for (int64_t row = start / pitch, axis = std::ssize(tensor.shape) - 2; axis >= 0;
         row /= tensor.shape[axis--])
      isInside &= row % tensor.shape[axis] < tensor.corner[axis];
    if (isInside)
      std::copy_n(&all[start], tensor.corner.back() * elementSize, tensor.data + start);
  }
}

const std::byte *Staging::fetch(control::BufferId id, const Buffer &buffer, int64_t offset, int64_t size) {
  if (isOnHost(id, buffer))
    return given->tensor(id).data + offset;
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(&element, 1)).first(size);
  memory.copyOut(bytes, buffer.data + offset);
  return bytes.data();
}

} // namespace ptoc::runtime
