#pragma once

#include "Target/Ascend/Isa/Machine.h"
#include "Target/Ascend/Isa/Region.h"

#include <map>
#include <span>

namespace ptoc::sim {

/// Which lines are in L2: the last ones to have come in. Lines are counted from the start of each buffer, so
/// nothing depends on where the host put it.
class L2Cache {
public:
  explicit L2Cache(const isa::Machine &machine) : capacity(machine.l2Bytes / isa::L2LineBytes) { reset(); }

  /// Empties the cache.
  void reset();
  /// `bytes` now holds a new temporary.
  void discard(std::span<const std::byte> bytes);
  /// `region` is counted from `base`, the start of a buffer. Returns the bytes that must move between L2 and
  /// GM.
  int64_t access(const std::byte *base, const isa::Region &region, bool isWrite);

private:
  struct Line {
    int64_t arrival : 63; ///< The value of `arrivals` when it came in.
    bool isDirty : 1;
  };
  struct Buffer {
    std::vector<Line> lines;
    bool isTemporary = false;
  };

  int touch(Line &line, bool isWrite, bool isTemporary);

  const int64_t capacity; ///< In lines.
  int64_t arrivals = 0;
  std::map<const std::byte *, Buffer> buffers;
};

} // namespace ptoc::sim
