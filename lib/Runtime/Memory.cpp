#include "Runtime/Memory.h"

#include "Support/Error.h"

#include <cstdio>
#include <sys/mman.h>
#include <sys/sysinfo.h>

namespace ptoc::runtime {

Pages::Pages(int64_t bytes) {
  constexpr size_t HugePageBytes = 2 << 20;
  const size_t length = std::max<int64_t>(bytes, 1);
  void *address =
      ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    throw Error(ErrorCode::OutOfMemory, "cannot allocate " + formatBytes(bytes));
  if (length >= HugePageBytes)
    ::madvise(address, length, MADV_HUGEPAGE);
  start = {static_cast<std::byte *>(address), Unmap{length}};
}

void Pages::Unmap::operator()(std::byte *start) const { ::munmap(start, bytes); }

int64_t machineMemoryBytes() {
  struct sysinfo info = {};
  ::sysinfo(&info);
  return (info.totalram + info.totalswap) * info.mem_unit;
}

std::string formatBytes(int64_t bytes) {
  if (bytes < 1024)
    return std::to_string(bytes) + " bytes";
  const char *prefix = "KMGTPE";
  double amount = bytes / 1024.0;
  for (; amount >= 1024; amount /= 1024)
    ++prefix;
  char text[32];
  std::snprintf(text, sizeof text, "%.4g %ciB", amount, *prefix);
  return text;
}

} // namespace ptoc::runtime
