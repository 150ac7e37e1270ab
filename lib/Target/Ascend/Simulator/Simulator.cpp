#include "Target/Ascend/Simulator/Simulator.h"

#include "Runtime/Device/StopCheck.h"
#include "Runtime/Device/ThreadTeam.h"
#include "Target/Ascend/Isa/Mixed.h"
#include "Target/Ascend/Simulator/Core.h"
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Timeline.h"
#include "Target/Ascend/Simulator/WaveRaces.h"

#include <atomic>
#include <numeric>
#include <thread>

namespace ptoc {
namespace {

using sim::Core;

/// In busy cycles of pipes: what it takes to simulate an empty task, and the work that repays waking threads.
constexpr int64_t TaskWork = 100, WorkWorthThreads = 100'000;

/// The call of a mixed task, as its vector side gets it on one lane.
struct LaneCall {
  LaneCall(const Dispatch &call, int lane)
      : scalars(call.scalars.begin(), call.scalars.end()), dispatch(call) {
    scalars.push_back(lane);
    dispatch.scalars = scalars;
    ++dispatch.block;
  }

  std::vector<int64_t> scalars;
  Dispatch dispatch;
};

class Simulator final : public Device {
public:
  explicit Simulator(const DeviceCode &code)
      : program(isa::decode(code)), isMixed(isa::findMixedTasks(program)),
        machine(isa::machineFor(code.target)), timeline(machine) {
    beginLaunch({});
  }

  std::optional<std::vector<bool>> planEstimate(const control::Program &control) override {
    if (!machine.isCalibrated)
      return std::nullopt;
    launch.slice = sim::sliceForTiming(program, control);
    return launch.slice.buffers;
  }

  void beginLaunch(const DeviceOptions &options) override {
    launch.isEstimate = options.estimate;
    launch.checksHazards = options.checkHazards && !options.estimate;
    launch.stop = options.stop;
    launch.poison = options.checkHazards ? sim::NanPoison : sim::garbageFor(options.seed);
    launch.temporaries.reset();
    random.seed(options.seed);
    const unsigned threads =
        options.threads ? options.threads : std::max(1U, std::thread::hardware_concurrency());
    workers.resize(std::min<unsigned>(threads, machine.cubeCores + machine.vectorCores));
    timeline.reset();
    recorder = options.recorder;
    for (sim::TaskLog &log : logs)
      log.recorder = nullptr;
    taskCount = 0;
  }

  void discard(std::span<std::byte> bytes) override {
    timeline.discard(bytes);
    if (launch.checksHazards)
      launch.temporaries.add(bytes);
    if (!launch.isEstimate)
      sim::poison(bytes.data(), std::ssize(bytes), launch.poison);
  }

  bool isUnwritten(const std::byte *buffer, int64_t offset, int64_t bytes) override {
    sim::Temporary *temporary = launch.temporaries.find(buffer);
    return temporary && (offset + bytes > temporary->bytes || !temporary->isWritten({offset, bytes}));
  }

  void runBatch(std::span<const Wave> waves) override {
    if (launch.checksHazards)
      launch.temporaries.requireOwnership(program, waves);
    for (const Wave &wave : waves) {
      cutIntoTasks(wave);
      runTasks();
      const WaveCycles cycles = timeline.addWave(tasks, logs, &wave == waves.data());
      if (recorder)
        recorder->endModelledWave(cycles);
      taskCount += std::ssize(tasks);
    }
  }

  DeviceStats stats() const override {
    DeviceStats stats{taskCount};
    if (machine.isCalibrated)
      timeline.report(stats);
    return stats;
  }

private:
  void cutIntoTasks(Wave wave) {
    tasks.clear();
    laneCalls.clear();
    isa::Dealer dealer(machine.cubeCores, machine.vectorCores);
    for (const Dispatch &dispatch : wave)
      dealer.deal(program.blocks[dispatch.block].core, dispatch.gridSize, [&](isa::Share share) {
        tasks.push_back({share, &dispatch});
        for (int lane = 0; isMixed[dispatch.block] && lane < isa::LanesPerGroup; ++lane)
          tasks.push_back(
              {dealer.laneOf(share, lane), &laneCalls.emplace_back(dispatch, lane).dispatch, 1 + lane});
      });
  }

  Core *coreOf(size_t thread, int member) {
    std::unique_ptr<Core> &core = workers[thread][member];
    if (!core)
      core = std::make_unique<Core>(program, launch);
    return core.get();
  }

  void run(size_t task, size_t thread) noexcept {
    try {
      if (!isMixed[tasks[task].dispatch->block])
        return coreOf(thread, 0)->run(tasks[task], waveSeed + task, logs[task]);
      const std::array cores{coreOf(thread, 0), coreOf(thread, 1), coreOf(thread, 2)};
      Core::runTogether(cores, &tasks[task], waveSeed + task, &logs[task]);
    } catch (...) {
      failures[task] = std::current_exception();
    }
  }

  /// On this thread, judging the tasks to come by those done. Returns how many it ran.
  size_t runWhileLittleIsLeft() {
    int64_t work = 0;
    for (size_t done = 0; done < order.size();) {
      run(order[done], 0);
      const auto &busy = logs[order[done++]].busyCycles;
      work += std::accumulate(busy.begin(), busy.end(), TaskWork);
      if (workers.size() > 1 && work / done * (order.size() - done) > WorkWorthThreads)
        return done;
    }
    return order.size();
  }

  void recordTasks() {
    std::vector<PlacedTask> placed;
    placed.reserve(tasks.size());
    for (const sim::Task &task : tasks)
      placed.push_back({task.dispatch, task.begin, task.end, task.core});
    auto log = logs.begin();
    for (TaskRecorder *each : recorder->beginModelledWave(placed))
      log++->recorder = each;
  }

  void runTasks() {
    logs.resize(std::max(logs.size(), tasks.size()));
    if (recorder)
      recordTasks();
    failures.assign(tasks.size(), nullptr);
    order.resize(tasks.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](size_t task) { return tasks[task].member != 0; });
    std::ranges::shuffle(order, random);
    waveSeed = random();
    const size_t started = runWhileLittleIsLeft();
    if (started < order.size()) {
      std::atomic<size_t> next = started;
      const auto runRest = [&](size_t thread) {
        for (size_t i = next++; i < order.size(); i = next++)
          run(order[i], thread);
      };
      team.run(workers.size(), runRest, launch.stop);
    }
    if (launch.stop)
      launch.stop->throwIfRequested();
    // A race comes first, as it may be why a task failed.
    if (launch.checksHazards)
      sim::requireIndependent(program, tasks, logs);
    // The first in program order, whatever the seed and the threads.
    for (const std::exception_ptr &failure : failures)
      if (failure)
        std::rethrow_exception(failure);
  }

  const isa::Program program;
  const std::vector<bool> isMixed; ///< By block.
  const isa::Machine &machine;
  sim::Launch launch;
  std::mt19937_64 random;
  std::vector<std::array<std::unique_ptr<Core>, sim::Group::Members>> workers; ///< For each thread.
  ThreadTeam team;
  sim::Timeline timeline;
  int64_t taskCount = 0;
  Recorder *recorder = nullptr;

  // Of the wave at hand; members only to keep their storage.
  std::vector<sim::Task> tasks;
  std::deque<LaneCall> laneCalls;
  std::vector<sim::TaskLog> logs;
  std::vector<std::exception_ptr> failures;
  std::vector<size_t> order;
  uint64_t waveSeed = 0;
};

} // namespace

std::unique_ptr<Device> createSimulator(const DeviceCode &code) { return std::make_unique<Simulator>(code); }

} // namespace ptoc
