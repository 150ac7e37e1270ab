#include "Target/Ascend/Device/Parcels.h"

#include <algorithm>
#include <bit>

namespace ptoc::vendor {

Parcel &ParcelStore::pack(std::span<const std::byte> bytes, Parcels &list) {
  constexpr size_t SmallestRoom = 512, SmallestChunk = size_t{2} << 20;
  const size_t size = std::max(std::bit_ceil(bytes.size()), SmallestRoom);
  auto found = std::ranges::find(spare, size, [](const Parcel &parcel) { return parcel.room.size(); });
  if (found == spare.end()) {
    if (unused.size() < size) {
      const size_t chunk = std::max(size, SmallestChunk)
                           << std::min<size_t>(chunks.size(), size < SmallestChunk ? 4 : 0);
      unused = {chunks.emplace_back(card.allocatePinned(static_cast<int64_t>(chunk))).get(), chunk};
    }
    found = spare.insert(spare.end(), {.room = unused.first(size)});
    unused = unused.subspan(size);
  }
  list.splice(list.end(), spare, found);
  std::ranges::copy(bytes, found->room.begin());
  found->bytes = bytes.size();
  found->hasReports = false;
  return *found;
}

} // namespace ptoc::vendor
