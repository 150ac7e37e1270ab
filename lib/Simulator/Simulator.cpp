#include "Simulator/Simulator.h"

#include "Module/Ascend/Dealer.h"
#include "Simulator/Core.h"
#include "Simulator/Kernels.h"

#include <atomic>
#include <numeric>
#include <thread>

namespace ptoc {
namespace {

using sim::Core;
using sim::Task;

/// Waking threads costs about as much as simulating this many cycles.
constexpr int64_t CyclesWorthThreads = 20000;

class Simulator final : public Device {
public:
  explicit Simulator(const DeviceCode &code)
      : program(isa::decode(code)), machine(isa::machineFor(code.target)) {
    beginLaunch({});
  }

  void beginLaunch(const DeviceOptions &launchOptions) override {
    options = launchOptions;
    random.seed(options.seed);
    const unsigned threads =
        options.threads ? options.threads : std::max(1U, std::thread::hardware_concurrency());
    workers.resize(std::min<unsigned>(threads, machine.cubeCores + machine.vectorCores));
    taskCount = cycles = 0;
  }

  void discard(std::span<std::byte> bytes) override { sim::poison(bytes.data(), std::ssize(bytes)); }

  void runBatch(std::span<const Wave> waves) override {
    for (const Wave &wave : waves) {
      cutIntoTasks(wave);
      runTasks();
      cycles += &wave == waves.data() ? machine.launchCycles : machine.waveCycles;
      cycles += std::max(busiestCore(), memoryCycles(wave));
      taskCount += std::ssize(tasks);
    }
  }

  DeviceStats stats() const override {
    return {taskCount, cycles, static_cast<double>(cycles) / machine.clockMHz};
  }

private:
  struct Job {
    Task task;
    int core;
    size_t firstBuffer; ///< In `traffic`.
    int64_t cycles = 0;
    std::exception_ptr failure = nullptr;
  };

  void cutIntoTasks(Wave wave) {
    tasks.clear();
    traffic.clear();
    isa::Dealer dealer(machine.cubeCores, machine.vectorCores);
    for (const Dispatch &dispatch : wave) {
      dealer.deal(program.blocks[dispatch.block].core, dispatch.gridSize, [&](isa::Share share) {
        tasks.push_back({{&dispatch, share.begin, share.end, random()}, share.core, traffic.size()});
      });
      traffic.resize(traffic.size() + dispatch.buffers.size());
    }
  }

  void run(Job &job, size_t thread) noexcept {
    try {
      std::unique_ptr<Core> &core = workers[thread];
      if (!core)
        core = std::make_unique<Core>(program);
      job.cycles = machine.taskCycles + core->run(job.task, options.checkHazards);
      for (size_t i = 0; i < core->traffic().size(); ++i)
        std::atomic_ref(traffic[job.firstBuffer + i])
            .fetch_add(core->traffic()[i], std::memory_order_relaxed);
    } catch (...) {
      job.failure = std::current_exception();
    }
  }

  void runTasks() {
    order.resize(tasks.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    size_t started = 0;
    for (int64_t done = 0; started < order.size() && (done < CyclesWorthThreads || workers.size() == 1);
         ++started) {
      run(tasks[order[started]], 0);
      done += tasks[order[started]].cycles;
    }
    if (started < order.size()) {
      std::atomic<size_t> next = started;
#pragma omp parallel for schedule(static) num_threads(workers.size())
      for (size_t thread = 0; thread < workers.size(); ++thread)
        for (size_t i = next++; i < order.size(); i = next++)
          run(tasks[order[i]], thread);
    }
    // The first in program order, whatever the seed and the threads.
    for (const Job &job : tasks)
      if (job.failure)
        std::rethrow_exception(job.failure);
  }

  int64_t busiestCore() {
    loads.assign(machine.cubeCores + machine.vectorCores, 0);
    for (const Job &job : tasks)
      loads[job.core] += job.cycles;
    return std::ranges::max(loads);
  }

  /// Every byte passes through L2; a dispatch takes at most a buffer's size from GM itself.
  int64_t memoryCycles(Wave wave) const {
    double throughL2 = 0, fromGm = 0;
    auto moved = traffic.begin();
    for (const Dispatch &dispatch : wave)
      for (int64_t bufferBytes : dispatch.bufferBytes) {
        throughL2 += static_cast<double>(*moved);
        fromGm += static_cast<double>(std::min(*moved++, bufferBytes));
      }
    return static_cast<int64_t>(
        std::max(throughL2 / machine.l2BytesPerCycle, fromGm / machine.gmBytesPerCycle));
  }

  const isa::Program program;
  const isa::Machine &machine;
  DeviceOptions options;
  std::mt19937_64 random;
  std::vector<std::unique_ptr<Core>> workers; ///< One for each thread.
  int64_t taskCount = 0, cycles = 0;

  // Of the wave at hand; members only to keep their storage.
  std::vector<Job> tasks;
  std::vector<size_t> order;
  std::vector<int64_t> traffic, loads;
};

} // namespace

std::unique_ptr<Device> createSimulator(const DeviceCode &code) { return std::make_unique<Simulator>(code); }

} // namespace ptoc
