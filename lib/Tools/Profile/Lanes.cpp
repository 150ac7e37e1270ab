#include "Tools/Profile/Lanes.h"

namespace ptoc::profile {

void Lanes::add(size_t lane, const Slice &slice) {
  if (!keepsSlices())
    return;
  if (lane >= lanes.size())
    lanes.resize(lane + 1);
  if (!lanes[lane].empty() && absorb(lanes[lane].back(), slice))
    return;
  lanes[lane].push_back(slice);
  if (++size <= capacity)
    return;
  while (size > capacity / 4 * 3)
    coarsen();
}

bool Lanes::absorb(Slice &earlier, const Slice &later) const {
  if (later.stop - earlier.start >= resolution)
    return false;
  if (later.longest > earlier.longest) {
    earlier.subject = later.subject;
    earlier.longest = later.longest;
  }
  earlier.stop = later.stop;
  earlier.count += later.count;
  earlier.busy += later.busy;
  return true;
}

void Lanes::coarsen() {
  resolution = resolution * 2 + 1;
  size = 0;
  for (std::vector<Slice> &lane : lanes) {
    size_t kept = 0;
    for (const Slice &slice : lane)
      if (kept == 0 || !absorb(lane[kept - 1], slice))
        lane[kept++] = slice;
    lane.resize(kept);
    size += kept;
  }
}

} // namespace ptoc::profile
