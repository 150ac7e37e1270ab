#pragma once

#include "Runtime/Device/Device.h"
#include "Runtime/Schedule/AccessIndex.h"

namespace ptoc::runtime {

/// A parameter or a temporary during a launch.
struct Buffer {
  std::byte *data = nullptr;
  int64_t bytes = 0;
  bool isReadOnly = false;
  uint64_t allocation = 0; ///< As in `Dispatch::allocations`.
  Pitches pitches = {};
  /// The last batch that used it. The sets of accesses belong to that batch.
  uint64_t batch = 0;
  AccessIndex::Set reads = 0, writes = 0;
  /// The last batch that the host's copy of it is good for. It has none at first.
  uint64_t copyLastsUntil = 0;
};

/// The calls that wait to be submitted together. Each goes into the first wave after all the earlier calls
/// whose footprints conflict with its own. A call that can fail is also a fence: other calls that follow it
/// go into later waves, and those that can fail into no earlier one.
class Batch {
public:
  bool empty() const { return calls.empty(); }
  size_t size() const { return calls.size(); }

  void add(const control::Call &call, const int64_t *registers, std::span<Buffer> buffers);
  bool uses(const Buffer &buffer) const { return buffer.batch == number; }
  bool mayWrite(const Buffer &buffer, int64_t offset, int64_t size) const;
  /// Notes that the host reads `buffer`. Gives whether it needs a new copy for that.
  bool refreshCopy(Buffer &buffer) const;

  /// Valid until the next `add` or `clear`.
  std::span<const Wave> waves();
  void clear();

private:
  struct PendingCall {
    const control::Call *call;
    int64_t gridSize;
    size_t firstBuffer, firstScalar;
    uint32_t wave; ///< From 1.
  };
  /// A footprint with its registers filled in.
  struct TouchedBox {
    Box box;
    Buffer *buffer;
    bool isWrite;
  };

  Buffer &use(Buffer &buffer) const;
  void gatherAccesses(const control::Call &call, const int64_t *registers, std::span<Buffer> buffers);
  /// Records them, and gives their wave, which is later than `latest`.
  uint32_t placeAccesses(uint32_t latest);

  uint64_t number = 1;
  uint32_t waveCount = 0;
  uint32_t fence = 0; ///< The wave of the last call that can fail.
  AccessIndex index;
  std::vector<PendingCall> calls;
  std::vector<std::byte *> addresses;
  std::vector<int64_t> sizes, scalars;
  std::vector<uint64_t> allocations;

  // Scratch, kept so that a warm launch allocates nothing.
  std::vector<TouchedBox> accesses;
  std::vector<size_t> waveEnds;
  std::vector<Dispatch> dispatches;
  std::vector<Wave> sorted;
};

} // namespace ptoc::runtime
