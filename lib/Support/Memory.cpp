#include "Support/Memory.h"

#include "Support/Error.h"

#include <cstdio>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#ifdef PTOC_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace ptoc::runtime {
namespace {

/// ASan would let an overrun pass as far as the end of the last page.
void guardTail([[maybe_unused]] std::byte *start, [[maybe_unused]] size_t bytes,
               [[maybe_unused]] bool isGuarded) {
#ifdef PTOC_ADDRESS_SANITIZER
  constexpr size_t PageBytes = 4096;
  (isGuarded ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start + bytes,
                                                                            -bytes % PageBytes);
#endif
}

} // namespace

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
  guardTail(data(), length, true);
}

void Pages::Unmap::operator()(std::byte *start) const {
  guardTail(start, bytes, false);
  ::munmap(start, bytes);
}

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
