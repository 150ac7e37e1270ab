// Plays the items in order with a vector clock for each pipe, and adds an ordering wherever a conflict is not
// covered yet. For conflicts between trips it plays them twice over.
#include "Target/Ascend/Lower/Sync/Orderings.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using isa::Pipe, isa::PipeCount;
using Trip = Ordering::Trip;

/// For each pipe, the last time up to which its work is known to be complete.
using Clock = std::array<int, PipeCount>;
using Clocks = std::array<Clock, PipeCount>;

int indexOf(Pipe pipe) { return static_cast<int>(pipe); }

void advance(Clock &clock, const Clock &known) {
  for (int pipe = 0; pipe < PipeCount; ++pipe)
    clock[pipe] = std::max(clock[pipe], known[pipe]);
}

class Planner {
public:
  Planner(std::span<const Item> items, const LoopContext *loop)
      : items(items), count(static_cast<int>(items.size())), loop(loop), waits(items.size()),
        history(2 * items.size()) {
    for (int position = 0; position < count; ++position)
      for (const PipeAccess &access : items[position].exits)
        byPipe[indexOf(access.pipe)].emplace_back(position, &access);
  }

  void order(Trip trip) {
    for (Clock &clock : clocks)
      clock.fill(-1);
    const int first = trip == Trip::Same ? 0 : count;
    for (int time = 0; time < first + count; ++time) {
      const int position = time % count;
      for (const Ordering &ordering : waits[position])
        play(ordering, time);
      if (time >= first)
        cover(position, time, trip);
      history[time] = clocks;
    }
  }

  std::vector<Ordering> take() const {
    std::vector<Ordering> all;
    for (const std::vector<Ordering> &some : waits)
      llvm::append_range(all, some);
    return all;
  }

private:
  void play(const Ordering &ordering, int time) {
    const int from = indexOf(ordering.from), to = indexOf(ordering.to);
    if (from == to) {
      clocks[to][to] = time - 1;
      return;
    }
    const int setAt = time - ordering.before + ordering.after - (ordering.trip == Trip::Same ? 0 : count);
    if (setAt < 0)
      return;
    Clock known = history[setAt][from];
    known[from] = setAt;
    // While the scalar unit waits, nothing is issued to any pipe.
    for (int pipe = 0; pipe < PipeCount; ++pipe)
      if (pipe == to || ordering.to == Pipe::S)
        advance(clocks[pipe], known);
  }

  bool conflict(const PipeAccess &earlier, const PipeAccess &later, Trip trip) const {
    if (earlier.space != later.space || !(earlier.writes || later.writes) || earlier.end <= later.begin ||
        later.end <= earlier.begin)
      return false;
    if (trip == Trip::Same)
      return true;
    if (earlier.space >= isa::MemoryCount && loop->isIndependent)
      return false;
    if (earlier.apartDepth == loop->depth && earlier == later)
      return false;
    const bool alternates = earlier.slotDepth == loop->depth && later.slotDepth == loop->depth &&
                            earlier.begin == later.begin && earlier.end == later.end;
    return alternates == (trip == Trip::PreviousInSlot);
  }

  /// The last item that conflicts with `access` on pipe `from` and is not known to be complete; else -1.
  int lastConflict(const PipeAccess &access, int position, int from, Trip trip) const {
    // A loop has ordered its own trips, however many times it is entered; but not in GM, if it is
    // independent, nor the loads that it keeps apart.
    const Item &item = items[position];
    const bool ordersItself =
        item.isLoop && access.apartDepth == 0 && !(item.isIndependent && access.space >= isa::MemoryCount);
    const int lowest = trip == Trip::Same ? 0 : position + ordersItself;
    const int floor = std::max(lowest, clocks[indexOf(access.pipe)][from] + 1);
    const int limit = trip == Trip::Same ? position : count;
    const auto &sources = byPipe[from];
    auto source = llvm::partition_point(sources, [&](const auto &entry) { return entry.first < limit; });
    while (source != sources.begin() && (--source)->first >= floor)
      if (conflict(*source->second, access, trip))
        return source->first;
    return -1;
  }

  void cover(int position, int time, Trip trip) {
    std::vector<Ordering> needs;
    for (const PipeAccess &access : items[position].entries)
      for (int from = 0; from < PipeCount; ++from) {
        if (from == indexOf(Pipe::S) && access.pipe == Pipe::S)
          continue;
        if (const int source = lastConflict(access, position, from, trip); source >= 0)
          needs.push_back({static_cast<Pipe>(from), access.pipe, source, position, trip});
      }
    // A flag from a late source may bring news of the earlier ones, and may make a barrier needless.
    llvm::stable_sort(needs, [](const Ordering &a, const Ordering &b) {
      return std::pair(a.from != a.to, a.after) > std::pair(b.from != b.to, b.after);
    });
    for (const Ordering &need : needs)
      if (clocks[indexOf(need.to)][indexOf(need.from)] < need.after) {
        waits[position].push_back(need);
        play(need, time);
      }
  }

  std::span<const Item> items;
  int count;
  const LoopContext *loop;
  std::array<std::vector<std::pair<int, const PipeAccess *>>, PipeCount> byPipe;
  std::vector<std::vector<Ordering>> waits; ///< Before each item.
  Clocks clocks{};
  std::vector<Clocks> history; ///< After each time.
};

} // namespace

std::vector<Ordering> findOrderings(std::span<const Item> items, const LoopContext *loop) {
  Planner planner(items, loop);
  planner.order(Trip::Same);
  if (loop) {
    // What follows the previous trip also follows the previous one in its slot, but not the reverse.
    planner.order(Trip::Previous);
    planner.order(Trip::PreviousInSlot);
  }
  return planner.take();
}

} // namespace ptoc::ascend
