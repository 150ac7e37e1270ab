#include "Tools/Profile/Tracks.h"

namespace ptoc::profile {

void Tracks::add(size_t track, const Slice &slice) {
  if (!keepsSlices())
    return;
  if (track >= tracks.size())
    tracks.resize(track + 1);
  if (!tracks[track].empty() && absorb(tracks[track].back(), slice))
    return;
  tracks[track].push_back(slice);
  if (++size <= capacity)
    return;
  while (size > capacity / 4 * 3)
    coarsen();
}

bool Tracks::absorb(Slice &earlier, const Slice &later) const {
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

void Tracks::coarsen() {
  resolution = resolution * 2 + 1;
  size = 0;
  for (std::vector<Slice> &track : tracks) {
    size_t kept = 0;
    for (const Slice &slice : track)
      if (kept == 0 || !absorb(track[kept - 1], slice))
        track[kept++] = slice;
    track.resize(kept);
    size += kept;
  }
}

} // namespace ptoc::profile
