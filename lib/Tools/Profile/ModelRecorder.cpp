// The modelled time of a launch on the simulator.

#include "Tools/Profile/Recording.h"

#include <deque>

namespace ptoc::profile {
namespace {

using isa::Pipe;
using Kind = Subject::Kind;

constexpr size_t LeastSlicesPerTask = 64;

/// One task, in its own time.
class TaskLog final : public TaskRecorder {
public:
  TaskLog(const Subject &subject, int core, bool startsCall, size_t capacity)
      : subject(subject), core(core), startsCall(startsCall), pipes(capacity) {}

  void addInstruction(const isa::Instr &instr, int64_t from, int64_t to) override {
    const Pipe pipe = infoOf(instr.op).pipe;
    if (pipe == Pipe::S)
      pauseScalarWork(from, to);
    const Subject shown{Kind::Instruction, static_cast<uint8_t>(instr.op), subject.site, subject.block,
                        instr.origin};
    pipes.add(static_cast<size_t>(pipe), {shown, from, to});
    byInstruction[&instr] += to - from;
    busy[static_cast<size_t>(pipe)] += to - from;
    cycles = std::max(cycles, to);
  }

  void addStall(int64_t from, int64_t to) override {
    pauseScalarWork(from, to);
    cycles = std::max(cycles, to);
  }

  void place(int64_t from, int64_t allCycles, int64_t scalarCycles) override {
    start = from;
    cycles = allCycles;
    const int64_t end = scalarSince + scalarCycles - busy[static_cast<size_t>(Pipe::S)];
    pauseScalarWork(end, end);
  }

  const Subject subject;
  const int core;
  const bool startsCall;
  int64_t start = 0, cycles = 0;
  PipeCycles busy{};
  Tracks pipes;
  std::unordered_map<const isa::Instr *, int64_t> byInstruction;

private:
  /// Between its stalls and its own instructions, the scalar unit computes, branches and issues.
  void pauseScalarWork(int64_t from, int64_t to) {
    if (from > scalarSince)
      pipes.add(static_cast<size_t>(Pipe::S),
                {{Kind::ScalarWork, 0, subject.site, subject.block}, scalarSince, from});
    busy[static_cast<size_t>(Pipe::S)] += from - scalarSince;
    scalarSince = to;
  }

  int64_t scalarSince = 0;
};

/// What the cores of one kind did in a wave.
struct CoreGroup {
  int64_t count = 0, used = 0;
  int64_t latest = 0, occupied = 0; ///< The time of the last to end, and of all together.
  PipeCycles busy{};

  int64_t busiestPipeMean() const { return std::ranges::max(busy) / count; }
};

class ModelRecorder final : public LaunchRecorder {
public:
  ModelRecorder(const Sites &sites, size_t capacity)
      : LaunchRecorder(sites, &isa::machineFor(sites.module.code.target), capacity),
        machine(*recording.machine), capacity(capacity) {}

  void beginBatch(BatchEnd why) override {
    openBatch(why);
    startsBatch = true;
  }
  void endBatch() override { closeBatch(); }

  void addModelledWait(int64_t cycles) override { spendOnTrack(Cause::Ranks, Kind::Ranks, cycles); }

  void addHostCost(HostCost cost, int64_t cycles) override {
    switch (cost) {
    case HostCost::RoundTrip: return spendOnTrack(Cause::RoundTrips, Kind::RoundTrip, cycles);
    case HostCost::Calls: return spendOnTrack(Cause::Calls, Kind::Calls, cycles);
    case HostCost::Table: return spendOnTrack(Cause::Table, Kind::Table, cycles);
    }
  }

  std::vector<TaskRecorder *> beginModelledWave(std::span<const PlacedTask> placed) override {
    const size_t each = capacity == 0 ? 0 : std::max(LeastSlicesPerTask, 2 * capacity / placed.size());
    std::vector<TaskRecorder *> recorders;
    recorders.reserve(placed.size());
    for (const PlacedTask &task : placed)
      recorders.push_back(&tasks.emplace_back(subjectOf(task), task.worker, startsCall(task), each));
    return recorders;
  }

  void endModelledWave(const WaveCycles &cycles) override {
    spendOnTrack(startsBatch ? Cause::Launches : Cause::Barriers, startsBatch ? Kind::Launch : Kind::Barrier,
                 cycles.before);
    startsBatch = false;
    std::vector<TaskTotal> totals;
    for (const TaskLog &task : tasks) {
      addSlices(task);
      totals.push_back({task.subject.site, task.startsCall, task.cycles});
      auto &byOrigin = recording.bySite[task.subject.site].byOrigin;
      for (const auto &[instr, busy] : task.byInstruction)
        byOrigin[{instr->origin.point, instr->origin.label}][static_cast<size_t>(infoOf(instr->op).pipe)] +=
            busy;
    }
    spendOnWave(explain(cycles), totals);
    tasks.clear();
  }

  void finish(std::chrono::steady_clock::time_point) override {
    if (!tasks.empty())
      endStoppedWave();
    closeBatch();
  }

private:
  /// The simulator has not timed a wave with a hazard. Each core gets its tasks in a row, as far as they ran.
  void endStoppedWave() {
    std::vector<int64_t> ends(machine.cubeCores + machine.vectorCores);
    for (TaskLog &task : tasks) {
      task.start = ends[task.core] + machine.gmLatency;
      ends[task.core] = task.start + task.cycles;
    }
    endModelledWave(
        {startsBatch ? machine.launchCycles : machine.barrierCycles, std::ranges::max(ends), 0, 0});
  }

  void addSlices(const TaskLog &task) {
    const size_t track = FirstWorkerTrack + task.core * TracksPerCore;
    const int64_t start = recording.time + task.start;
    recording.tracks.add(track, {task.subject, start, start + task.cycles});
    for (size_t pipe = 0; pipe < task.pipes.all().size(); ++pipe)
      for (Slice slice : task.pipes.all()[pipe]) {
        slice.start += start;
        slice.stop += start;
        recording.tracks.add(track + 1 + pipe, slice);
      }
  }

  CoreGroup survey(CoreKind kind) const {
    const int first = kind == CoreKind::Cube ? 0 : machine.cubeCores;
    CoreGroup group{machine.cores(kind)};
    std::vector<int64_t> ends(group.count);
    for (const TaskLog &task : tasks) {
      if (task.core < first || task.core >= first + group.count)
        continue;
      ends[task.core - first] = task.start + task.cycles;
      for (size_t pipe = 0; pipe < group.busy.size(); ++pipe)
        group.busy[pipe] += task.busy[pipe];
    }
    for (int64_t end : ends) {
      group.used += end > 0;
      group.latest = std::max(group.latest, end);
      group.occupied += end;
    }
    return group;
  }

  /// A wave that its cores bound is seen as their average: its busiest pipe works, or that waits, or the core
  /// has nothing left to do.
  CauseTimes explain(const WaveCycles &cycles) const {
    CauseTimes causes{};
    if (std::max(cycles.gm, cycles.l2) > cycles.cores) {
      causes.of(cycles.gm >= cycles.l2 ? Cause::Gm : Cause::L2) = std::max(cycles.gm, cycles.l2);
      return causes;
    }
    // The two sides of a mixed task end almost together, and then the busier one counts.
    const auto rank = [&](const CoreGroup &group) {
      return std::pair(group.latest >= cycles.cores - cycles.cores / 10, group.busiestPipeMean());
    };
    const CoreGroup group = std::ranges::max(survey(CoreKind::Cube), survey(CoreKind::Vector), {}, rank);
    const int64_t occupied = group.occupied / group.count, working = group.busiestPipeMean();
    causes[std::ranges::max_element(group.busy) - group.busy.begin()] = working;
    causes.of(Cause::Waits) = occupied - working + cycles.cores - group.latest;
    causes.of(Cause::FewTasks) = group.latest * (group.count - group.used) / group.count;
    causes.of(Cause::Imbalance) = cycles.cores - causes.total();
    return causes;
  }

  const isa::Machine &machine;
  const size_t capacity;
  bool startsBatch = false;
  std::deque<TaskLog> tasks; ///< Of the wave at hand.
};

} // namespace

std::unique_ptr<LaunchRecorder> createModelRecorder(const Sites &sites, size_t capacity) {
  return std::make_unique<ModelRecorder>(sites, capacity);
}

} // namespace ptoc::profile
