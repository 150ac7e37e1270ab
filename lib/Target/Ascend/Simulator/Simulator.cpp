#include "Target/Ascend/Simulator/Simulator.h"

#include "Runtime/Device/StopCheck.h"
#include "Runtime/Device/ThreadTeam.h"
#include "Target/Ascend/Device/TaskTable.h"
#include "Target/Ascend/Simulator/Core.h"
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/LinkModel.h"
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

class Simulator final : public Device {
public:
  explicit Simulator(const DeviceCode &code)
      : program(isa::decode(code)), machine(isa::machineFor(code.target)), timeline(machine),
        table(program, machine.cubeCores) {
    beginLaunch({});
  }

  Links *links() override { return &linkModel; }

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
    linkModel.reset(recorder);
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

  void noteRoundTrip() override { chargeHost(HostCost::RoundTrip, 1); }

  void runBatch(std::span<const Wave> waves) override {
    if (launch.checksHazards)
      launch.temporaries.requireOwnership(program, waves);
    table.fill(waves);
    int64_t calls = 0;
    for (const Wave &wave : waves)
      calls += std::ssize(wave);
    chargeHost(HostCost::Calls, calls);
    chargeHost(HostCost::Table, static_cast<int64_t>(table.words().size_bytes()));
    for (size_t wave = 0; wave < waves.size(); ++wave) {
      cutIntoTasks(waves[wave]);
      runTasks();
      const WaveCycles cycles = timeline.addWave(tasks, logs, wave > 0 ? &table.startOf(wave) : nullptr);
      if (recorder)
        recorder->endModelledWave(cycles);
      taskCount += std::ssize(tasks);
    }
  }

  DeviceStats stats() const override {
    DeviceStats stats{taskCount};
    if (machine.isCalibrated)
      timeline.report(stats);
    linkModel.report(stats);
    return stats;
  }

private:
  void chargeHost(HostCost cost, int64_t amount) {
    const int64_t cycles = timeline.addHostCost(cost, amount);
    if (recorder)
      recorder->addHostCost(cost, cycles);
  }

  bool isMixed(const Dispatch &dispatch) const { return program.tasks[dispatch.task].isMixed(); }

  void cutIntoTasks(Wave wave) {
    tasks.clear();
    isa::Dealer dealer(machine.cubeCores, machine.vectorCores);
    for (const Dispatch &dispatch : wave)
      dealer.deal(program.blockOf(dispatch.task).core, dispatch.gridSize, [&](isa::Share share) {
        tasks.push_back({share, &dispatch});
        for (int half = 0; isMixed(dispatch) && half < isa::HalvesPerGroup; ++half)
          tasks.push_back({dealer.halfOf(share, half), &dispatch, 1 + half});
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
      if (!isMixed(*tasks[task].dispatch))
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
      placed.push_back({task.dispatch, task.begin, task.end, task.core, task.member});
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
  const isa::Machine &machine;
  sim::Launch launch;
  std::mt19937_64 random;
  std::vector<std::array<std::unique_ptr<Core>, sim::Group::Members>> workers; ///< For each thread.
  ThreadTeam team;
  sim::Timeline timeline;
  sim::LinkModel linkModel{machine, timeline, launch};
  vendor::TaskTable table; ///< What a real device would be sent, for its cost.
  int64_t taskCount = 0;
  Recorder *recorder = nullptr;

  // Of the wave at hand; members only to keep their storage.
  std::vector<sim::Task> tasks;
  std::vector<sim::TaskLog> logs;
  std::vector<std::exception_ptr> failures;
  std::vector<size_t> order;
  uint64_t waveSeed = 0;
};

} // namespace

std::unique_ptr<Device> createSimulator(const DeviceCode &code) { return std::make_unique<Simulator>(code); }

} // namespace ptoc
