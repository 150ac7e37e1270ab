#pragma once

#include "Target/Ascend/Device/Card.h"

#include <list>
#include <span>
#include <vector>

namespace ptoc::vendor {

/// Pinned memory that a queued copy reads or writes, and so must stay as it is until the stream gets there.
struct Parcel {
  std::span<std::byte> room;
  size_t bytes = 0;            ///< In use.
  std::shared_ptr<void> event; ///< Recorded after its last use, unless a graph has captured that.
  uint64_t launch = 0;
  bool hasReports = false; ///< It is a task table, and the cores' reports come back to it.

  std::span<int64_t> words() const {
    return {reinterpret_cast<int64_t *>(room.data()), bytes / sizeof(int64_t)};
  }
};

/// Parcels move between lists, so that using one again allocates nothing.
using Parcels = std::list<Parcel>;

class ParcelStore {
public:
  explicit ParcelStore(const Card &card) : card(card) {}

  /// Appends a parcel with a copy of `bytes` to `list`.
  Parcel &pack(std::span<const std::byte> bytes, Parcels &list);
  void takeBack(Parcels &list, Parcels::iterator parcel) { spare.splice(spare.begin(), list, parcel); }

private:
  const Card &card;
  std::vector<std::shared_ptr<std::byte>> chunks;
  std::span<std::byte> unused; ///< Of the last chunk.
  Parcels spare;
};

} // namespace ptoc::vendor
