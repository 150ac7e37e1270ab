#include "Runtime/Module/Cbor.h"

#include <cstdint>
#include <vector>

namespace ptoc {

bool isBoundedCbor(std::string_view bytes) {
  constexpr size_t MaxDepth = 4096;
  enum Major { Bytes = 2, Text, Array, Map };

  std::vector<uint64_t> itemsLeft = {1};
  while (!itemsLeft.empty()) {
    if (itemsLeft.back()-- == 0) {
      itemsLeft.pop_back();
      continue;
    }
    if (bytes.empty() || itemsLeft.size() > MaxDepth)
      return false;
    const int major = static_cast<uint8_t>(bytes[0]) >> 5, info = bytes[0] & 31;
    const size_t width = info < 24 ? 0 : size_t{1} << (info - 24);
    if (width > 8 || width >= bytes.size())
      return false;
    uint64_t count = width ? 0 : info;
    for (uint8_t byte : bytes.substr(1, width))
      count = count << 8 | byte;
    bytes.remove_prefix(1 + width);

    if (major < Bytes || major > Map)
      continue;
    if (count > bytes.size())
      return false;
    if (major >= Array)
      itemsLeft.push_back(major == Map ? 2 * count : count);
    else
      bytes.remove_prefix(count);
  }
  return bytes.empty();
}

} // namespace ptoc
