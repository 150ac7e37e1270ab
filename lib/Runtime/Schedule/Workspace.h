#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Support/Memory.h"

#include <vector>

namespace ptoc::runtime {

/// The memory of temporaries. It is kept from launch to launch, and allocation is first-fit in the order
/// that chunks were added, so that repeating a launch asks the system for nothing.
class Workspace {
public:
  static constexpr int64_t Alignment = 512;

  struct Range {
    size_t chunk = 0;
    int64_t offset = 0;
    int64_t bytes = 0;

    auto operator<=>(const Range &) const = default;
  };

  /// By default it is in the host's memory.
  explicit Workspace(DeviceMemory *memory = nullptr) : memory(memory) {}

  /// Releases everything, and forgets the peak. With `loan`, all that follows is taken from that.
  void reset(std::optional<LentMemory> loan = {});
  /// Only lent memory can be full.
  bool hasRoomFor(int64_t bytes) const;
  /// `bytes` is a positive multiple of `Alignment`.
  Range allocate(int64_t bytes);
  void release(Range range);

  std::byte *addressOf(Range range) const {
    return (lent ? lent->start : chunks[range.chunk].start.get()) + range.offset;
  }
  int64_t bytesInUse() const { return inUse; }
  /// Of lent memory, how far into it a range has reached.
  int64_t peakBytes() const { return peak; }

private:
  struct Chunk {
    std::shared_ptr<std::byte> start;
    int64_t bytes;
  };

  void addChunk(int64_t atLeast);

  DeviceMemory *memory;
  std::optional<LentMemory> lent;
  std::vector<Chunk> chunks;
  std::vector<Range> gaps; ///< Sorted, and never adjacent.
  int64_t capacity = 0, inUse = 0, peak = 0;
};

} // namespace ptoc::runtime
