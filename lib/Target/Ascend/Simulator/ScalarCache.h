#pragma once

#include "Target/Ascend/Isa/Machine.h"

#include <utility>
#include <vector>

namespace ptoc::sim {

/// Which lines of GM the scalar unit of a core holds. Each line has one place that it can go to. Lines are
/// counted from the start of each buffer, so nothing depends on where the host put it.
class ScalarCache {
public:
  void clear() { places.clear(); }

  /// Brings in the line that holds that byte of that buffer. Gives whether it was missing.
  bool fetch(uint32_t buffer, int64_t byte) {
    constexpr int64_t BufferSpacing = 37; // Keeps the first lines of different buffers apart.
    const Line line{buffer, byte / isa::ScalarLineBytes};
    places.resize(isa::ScalarCacheLines, {0, -1});
    return std::exchange(places[(line.second + buffer * BufferSpacing) % isa::ScalarCacheLines], line) !=
           line;
  }

private:
  using Line = std::pair<uint32_t, int64_t>;
  std::vector<Line> places;
};

} // namespace ptoc::sim
