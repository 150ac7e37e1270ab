#include "Target/Host/Device/HostDevice.h"

#include "Runtime/Device/Recorder.h"
#include "Runtime/Device/StopCheck.h"
#include "Runtime/Device/ThreadTeam.h"
#include "Support/Error.h"
#include "Support/SharedObject.h"
#include "Target/Host/Image/CpuLevel.h"
#include "Target/Host/Image/Image.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <random>
#include <sys/mman.h>

namespace ptoc {
namespace {

using namespace host;

// Costs are in cycles.
constexpr double SmallestSharedWave = 16'000; ///< Below this, waking the other threads takes longer.
constexpr double SmallestTask = 2'000;
constexpr double SmallestStreamingDispatch = 100'000; ///< Streaming stores end with a slow fence.
constexpr int TasksPerThread = 32;
constexpr int64_t StreamBytes = 8 << 20;
constexpr unsigned MostThreads = 1024;

struct Free {
  void operator()(std::byte *bytes) const { std::free(bytes); }
};
using Scratch = std::unique_ptr<std::byte, Free>;

Scratch allocateScratch(uint64_t bytes) {
  // On huge pages a packed matrix spreads evenly over the sets of the cache.
  constexpr uint64_t Page = 4 << 10, HugePage = 2 << 20;
  const uint64_t unit = bytes >= HugePage / 8 ? HugePage : Page;
  const uint64_t size = (bytes / unit + 1) * unit;
  Scratch scratch(size > bytes ? static_cast<std::byte *>(std::aligned_alloc(unit, size)) : nullptr);
  if (!scratch)
    throw Error(ErrorCode::OutOfMemory, "cannot allocate " + std::to_string(bytes) + " bytes of scratch");
  if (unit == HugePage)
    madvise(scratch.get(), size, MADV_HUGEPAGE);
  return scratch;
}

void requireCpu(const std::string &name) {
  const CpuLevel *level = findCpuLevel(name);
  if (level && runsHere(*level))
    return;
  throw Error(Diagnostic{
      .code = ErrorCode::DeviceUnavailable,
      .message = "the module was compiled for " + name + ", but " +
                 (level ? "this CPU lacks " + std::string(level->needs) : "this runtime knows no such CPU"),
      .fix = "compile it again with --cpu=" + std::string(nativeCpuLevel().name)});
}

int isStopRequested(void *check) { return check && static_cast<StopCheck *>(check)->isRequested(); }

class HostDevice final : public Device {
public:
  explicit HostDevice(const DeviceCode &code) {
    const Image image = decodeImage(code.image);
    requireCpu(image.cpu);
    scratchBytes = image.scratchBytes;
    if (!code.blocks.empty())
      object.emplace(image.sharedObject);
    for (const TaskInfo &task : code.tasks)
      blocks.push_back({object->function<RunFunction>(runSymbol(task.blocks.front())),
                        object->function<CostFunction>(costSymbol(task.blocks.front()))});
  }

  void beginLaunch(const DeviceOptions &options) override {
    taskCount = 0;
    recorder = options.recorder;
    stop = options.stop;
    random = options.seed == 0 ? std::nullopt : std::optional(std::minstd_rand(options.seed));
    const size_t threads =
        std::min<unsigned>(options.threads ? options.threads : ThreadTeam::defaultSize(), MostThreads);
    if (workers.size() == threads)
      return;
    std::vector<Worker> fresh(threads);
    for (Worker &worker : fresh)
      worker.scratch = allocateScratch(scratchBytes);
    workers = std::move(fresh);
  }

  void discard(std::span<std::byte>) override {}

  void runBatch(std::span<const Wave> waves) override {
    for (const Wave wave : waves) {
      const double cost = estimate(wave);
      const bool shared = workers.size() > 1 && cost >= SmallestSharedWave;
      split(wave, shared ? std::max(SmallestTask, cost / (TasksPerThread * workers.size())) : cost);
      taskCount += std::ssize(shares);
      if (recorder)
        recorded.resize(shares.size());
      if (random)
        std::ranges::shuffle(shares, *random);
      if (shared && shares.size() > 1)
        runOnAllThreads();
      else
        for (const Share &share : shares)
          run(share, workers.front(), false);
      if (stop)
        stop->throwIfRequested();
      if (recorder)
        recorder->addHostWave(recorded, static_cast<int>(workers.size()), cost < SmallestSharedWave);
    }
  }

  DeviceStats stats() const override { return {.tasks = taskCount}; }

private:
  struct Block {
    RunFunction *run;
    CostFunction *cost;
  };

  /// Some trips of a dispatch.
  struct Share {
    const Dispatch *dispatch;
    int64_t begin, end;
    bool streams;
  };

  struct alignas(128) Worker {
    std::atomic<size_t> next; ///< Of `shares`; any thread may take it.
    size_t end;
    Scratch scratch;
  };

  /// The cost of the whole wave. Fills `costs`.
  double estimate(Wave wave) {
    costs.clear();
    double total = 0;
    for (const Dispatch &dispatch : wave) {
      const int64_t trip = std::max<int64_t>(1, blocks[dispatch.task].cost(dispatch.scalars.data()));
      total += costs.emplace_back(static_cast<double>(trip) * static_cast<double>(dispatch.gridSize));
    }
    return total;
  }

  /// Fills `shares` with pieces that cost about `shareCost`.
  void split(Wave wave, double shareCost) {
    shares.clear();
    for (size_t i = 0; i < wave.size(); ++i) {
      const int64_t trips = wave[i].gridSize;
      const int64_t pieces = std::clamp<int64_t>(static_cast<int64_t>(costs[i] / shareCost), 1, trips);
      for (int64_t piece = 0, begin = 0; piece < pieces; ++piece) {
        const int64_t end = begin + trips / pieces + (piece < trips % pieces);
        shares.push_back({&wave[i], begin, end, costs[i] >= SmallestStreamingDispatch});
        begin = end;
      }
    }
  }

  void runOnAllThreads() {
    const size_t threads = workers.size();
    for (size_t i = 0; i < threads; ++i) {
      workers[i].next.store(shares.size() * i / threads, std::memory_order_relaxed);
      workers[i].end = shares.size() * (i + 1) / threads;
    }
    team.run(threads, [this](size_t self) { runShares(self); }, stop);
  }

  /// Each thread starts on neighbouring shares, which keeps its caches warm, and then helps the others.
  void runShares(size_t self) {
    const Dispatch *previous = nullptr;
    for (size_t i = 0; i < workers.size(); ++i) {
      Worker &owner = workers[(self + i) % workers.size()];
      while (const Share *share = take(owner)) {
        run(*share, workers[self], share->dispatch == previous);
        previous = share->dispatch;
      }
    }
  }

  const Share *take(Worker &owner) const {
    if (owner.next.load(std::memory_order_relaxed) >= owner.end)
      return nullptr;
    const size_t index = owner.next.fetch_add(1, std::memory_order_relaxed);
    return index < owner.end ? &shares[index] : nullptr;
  }

  void run(const Share &share, Worker &worker, bool resumed) {
    if (isStopRequested(stop))
      return;
    const Dispatch &dispatch = *share.dispatch;
    const Task task{.buffers = dispatch.buffers.data(),
                    .bufferBytes = dispatch.bufferBytes.data(),
                    .scalars = dispatch.scalars.data(),
                    .begin = share.begin,
                    .end = share.end,
                    .scratch = worker.scratch.get(),
                    .streamBytes = share.streams ? StreamBytes : INT64_MAX,
                    .resumed = resumed,
                    .isStopRequested = isStopRequested,
                    .stopCheck = stop};
    if (!recorder)
      return blocks[dispatch.task].run(&task);
    const auto start = std::chrono::steady_clock::now();
    blocks[dispatch.task].run(&task);
    recorded[&share - shares.data()] = {
        {&dispatch, share.begin, share.end, static_cast<int>(&worker - workers.data())},
        start,
        std::chrono::steady_clock::now()};
  }

  std::optional<SharedObject> object;
  std::vector<Block> blocks; ///< Of each task.
  uint64_t scratchBytes = 0;
  std::vector<Worker> workers;
  ThreadTeam team;
  int64_t taskCount = 0;
  Recorder *recorder = nullptr;
  StopCheck *stop = nullptr;
  std::optional<std::minstd_rand> random; ///< With a seed, for the order of a wave's tasks.
  // Of the current wave; members so that a warm launch does not allocate.
  std::vector<double> costs;
  std::vector<Share> shares;
  std::vector<HostTask> recorded; ///< For each share.
};

} // namespace

std::unique_ptr<Device> createHostDevice(const DeviceCode &code) {
  return std::make_unique<HostDevice>(code);
}

} // namespace ptoc
