#include "Target/Ascend/Simulator/WaveRaces.h"

#include "Target/Ascend/Simulator/Fault.h"

#include <queue>

namespace ptoc::sim {
namespace {

using namespace isa;

/// What is left of an access, at its address on the host: buffers may overlap.
struct Runs {
  Region region;
  const Task *task;
  const GmAccess *access;

  int64_t firstEnd() const { return region.start + region.lineBytes; }
  /// The members of a mixed task have been checked against one another.
  const Task *party() const { return task ? task->leader() : nullptr; }
  bool operator>(const Runs &other) const { return region.start > other.region.start; }
};

int64_t baseOf(const Task &task, const GmAccess &access) {
  return reinterpret_cast<intptr_t>(task.dispatch->buffers[access.buffer()]);
}

std::vector<Runs> gather(std::span<const Task> tasks, std::span<const TaskLog> logs, auto isWanted) {
  std::vector<Runs> all;
  for (size_t i = 0; i < tasks.size(); ++i)
    for (const GmAccess &access : logs[i].accesses) {
      Region region = access.region;
      region.start += baseOf(tasks[i], access);
      if (region.pitch == region.lineBytes)
        region = {region.start, region.lines * region.lineBytes};
      if (isWanted(access, region))
        all.push_back({region, &tasks[i], &access});
    }
  std::ranges::stable_sort(all, {}, [](const Runs &runs) { return runs.region.start; });
  return all;
}

/// The writes, and the reads that come near one, by their first address.
std::vector<Runs> suspects(std::span<const Task> tasks, std::span<const TaskLog> logs) {
  std::vector<ByteRange> written;
  for (const Runs &write :
       gather(tasks, logs, [](const GmAccess &access, Region) { return access.isWrite; })) {
    if (written.empty() || written.back().end < write.region.start)
      written.push_back({write.region.start, 0});
    written.back().end = std::max(written.back().end, write.region.end());
  }
  return gather(tasks, logs, [&](const GmAccess &, const Region &region) {
    const auto next = std::ranges::upper_bound(written, region.start, {}, &ByteRange::end);
    return next != written.end() && next->begin < region.end();
  });
}

/// Of the runs seen so far: the one that ends last, and the one that does among the other tasks.
class Reach {
public:
  void add(const Runs &run) {
    if (run.firstEnd() > first.firstEnd()) {
      if (run.party() != first.party())
        second = first;
      first = run;
    } else if (run.party() != first.party() && run.firstEnd() > second.firstEnd()) {
      second = run;
    }
  }
  /// `run` starts no earlier than any that was added.
  const Runs *rivalOf(const Runs &run) const {
    const Runs &other = run.party() == first.party() ? second : first;
    return other.firstEnd() > run.region.start ? &other : nullptr;
  }

private:
  Runs first{}, second{};
};

[[noreturn]] void reportRace(const Program &program, Runs earlier, Runs later) {
  if (earlier.task > later.task)
    std::swap(earlier, later);
  const auto blockOf = [&](const Runs &runs) -> const Block & { return runs.task->blockIn(program); };
  const auto tripsOf = [&](const Runs &runs) {
    return "trips " + formatRange({runs.task->begin, runs.task->end}) + " of block '" + blockOf(runs).name +
           "' on core " + std::to_string(runs.task->core);
  };
  const int64_t base = baseOf(*later.task, *later.access);
  const ByteRange bytes{std::max(earlier.region.start, later.region.start) - base,
                        std::min(earlier.firstEnd(), later.firstEnd()) - base};
  Diagnostic diagnostic = diagnose(
      program, blockOf(later),
      {later.access->instr,
       "it " + verbFor(later.access->isWrite) + " bytes " + formatRange(bytes) + " of '" +
           blockOf(later).buffers[later.access->buffer()] + "' in GM, which " +
           describe(*earlier.access->instr) + " " + verbFor(earlier.access->isWrite) +
           " in another task of the same wave",
       earlier.access->instr,
       earlier.task->dispatch == later.task->dispatch ? "the trips of a grid must not depend on one another"
                                                      : "the two calls need a barrier between them"});
  diagnostic.notes.push_back({{}, "the tasks are " + tripsOf(earlier) + ", and " + tripsOf(later)});
  throw Error(std::move(diagnostic));
}

} // namespace

void requireIndependent(const Program &program, std::span<const Task> tasks, std::span<const TaskLog> logs) {
  if (tasks.size() < 2)
    return;
  // Sweeps up through memory. Only the accesses that straddle the sweep are in the queue.
  const std::vector<Runs> waiting = suspects(tasks, logs);
  std::priority_queue<Runs, std::vector<Runs>, std::greater<>> begun;
  Reach reads, writes;
  for (auto next = waiting.begin(); next != waiting.end() || !begun.empty();) {
    const bool continues = !begun.empty() && (next == waiting.end() || *next > begun.top());
    Runs run = continues ? begun.top() : *next++;
    if (continues)
      begun.pop();
    if (const Runs *rival = writes.rivalOf(run))
      reportRace(program, *rival, run);
    if (const Runs *rival = reads.rivalOf(run); rival && run.access->isWrite)
      reportRace(program, *rival, run);
    (run.access->isWrite ? writes : reads).add(run);
    run.region.start += run.region.pitch;
    if (--run.region.lines > 0)
      begun.push(run);
  }
}

} // namespace ptoc::sim
