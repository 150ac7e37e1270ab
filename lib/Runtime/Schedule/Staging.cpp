#include "Runtime/Schedule/Staging.h"

#include <utility>

namespace ptoc::runtime {

void Staging::copyIn(std::span<Buffer> parameters) {
  copies.resize(std::max(copies.size(), parameters.size()));
  for (size_t i = 0; i < parameters.size(); ++i) {
    Buffer &buffer = parameters[i];
    Copy &copy = copies[i];
    if (copy.capacity < buffer.bytes) {
      copy = {}; // The device may have no room for both.
      copy = {.onDevice = memory.allocate(buffer.bytes), .capacity = buffer.bytes};
    }
    copy.original = std::exchange(buffer.data, copy.onDevice.get());
    if (buffer.bytes > 0)
      memory.copyIn(buffer.data, std::span(copy.original, buffer.bytes));
  }
}

void Staging::copyOut(std::span<const Buffer> parameters) {
  for (size_t i = 0; i < parameters.size(); ++i)
    if (const Buffer &buffer = parameters[i]; !buffer.isReadOnly && buffer.bytes > 0)
      memory.copyOut(std::span(copies[i].original, buffer.bytes), buffer.data);
}

const std::byte *Staging::fetch(control::BufferId id, const Buffer &buffer, int64_t offset, int64_t size) {
  if (buffer.isReadOnly)
    return copies[id].original + offset;
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(&element, 1)).first(size);
  memory.copyOut(bytes, buffer.data + offset);
  return bytes.data();
}

} // namespace ptoc::runtime
