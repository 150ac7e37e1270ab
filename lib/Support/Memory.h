#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace ptoc::runtime {

/// Zeroed, page-aligned memory. A large block asks for transparent huge pages.
class Pages {
public:
  Pages() = default;
  /// Throws `OutOfMemory`.
  explicit Pages(int64_t bytes);

  std::byte *data() const { return start.get(); }

private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte *start) const;
  };
  std::unique_ptr<std::byte, Unmap> start;
};

/// This machine's memory and swap. A larger mapping may succeed, but filling it gets the process killed.
int64_t machineMemoryBytes();
/// Such as "1.5 MiB".
std::string formatBytes(int64_t bytes);

} // namespace ptoc::runtime
