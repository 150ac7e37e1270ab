#pragma once

#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::isa {

/// The trips [begin, end) of a grid, and the core that runs them. Cube cores are numbered before vector
/// cores.
struct Share {
  int core;
  int64_t begin, end;
};

/// Deals the grids of one wave to cores, for the simulator and for the launcher's task table alike. A core
/// runs its shares in the order dealt. No core gets two trips more than another of its kind.
class Dealer {
public:
  Dealer(int cubeCores, int vectorCores) : cube{0, cubeCores}, vector{cubeCores, vectorCores} {}

  /// Calls `take(Share)` for contiguous ranges, in order, at most one for each core.
  void deal(CoreKind kind, int64_t trips, auto &&take) {
    Cores &cores = kind == CoreKind::Cube ? cube : vector;
    const int64_t least = trips / cores.count, spare = trips % cores.count;
    for (int64_t i = 0, begin = 0; begin < trips; ++i) {
      const int64_t end = begin + least + (i < spare);
      take(Share{cores.first + static_cast<int>((cores.next + i) % cores.count), begin, end});
      begin = end;
    }
    cores.next = static_cast<int>((cores.next + spare) % cores.count);
  }

  /// A mixed task is dealt to a cube core. This is the same share for one of that core's vector cores.
  Share halfOf(Share share, int half) const {
    return {vector.first + share.core * HalvesPerGroup + half, share.begin, share.end};
  }

private:
  struct Cores {
    int first, count;
    int next = 0; ///< The first of those with the fewest trips.
  };
  Cores cube, vector;
};

} // namespace ptoc::isa
