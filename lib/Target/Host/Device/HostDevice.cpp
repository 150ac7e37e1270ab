#include "Target/Host/Device/HostDevice.h"

#include "Runtime/Device/Constant.h"
#include "Runtime/Device/Recorder.h"
#include "Runtime/Device/StopCheck.h"
#include "Runtime/Device/ThreadTeam.h"
#include "Support/Error.h"
#include "Support/Memory.h"
#include "Support/SharedObject.h"
#include "Target/Host/Device/Relay.h"
#include "Target/Host/Image/CpuLevel.h"
#include "Target/Host/Image/Image.h"

#include <algorithm>
#include <random>

namespace ptoc {
namespace {

using namespace host;

// Costs are in cycles.
constexpr double SmallestWakingWave = 16'000; ///< Below this, waking the other threads takes longer.
constexpr double SmallestSharedWave = 6'000;  ///< Once they are awake.
constexpr double SmallestTask = 2'000;
constexpr double SmallestStreamingDispatch = 100'000; ///< Streaming stores end with a slow fence.
constexpr int TasksPerThread = 32;
constexpr int64_t StreamBytes = 8 << 20;
constexpr unsigned MostThreads = 1024;
constexpr size_t MostWavesAtOnce = 256;

/// A thread's own memory. On huge pages a packed matrix spreads evenly over the sets of the cache. It is
/// mapped afresh, as what `malloc` hands out again keeps its small pages.
class Scratch {
public:
  explicit Scratch(uint64_t bytes) {
    constexpr uint64_t HugePage = 2 << 20;
    const bool isLarge = bytes >= HugePage / 8;
    // One huge page more for the start to be aligned, and one for the end.
    pages = runtime::Pages(
        static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX / 2) + (isLarge ? 2 * HugePage : 0)));
    skipped = isLarge ? -reinterpret_cast<uintptr_t>(pages.data()) % HugePage : 0;
  }

  std::byte *get() const { return pages.data() + skipped; }

private:
  runtime::Pages pages;
  uint64_t skipped;
};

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

const void *findPacked(const void *constants, const int64_t *words, int64_t bytes,
                       void (*pack)(void *, const void *), const void *product) {
  PackedCopies::Key key;
  std::copy_n(words, key.size(), key.begin());
  for (const auto &[memory, copies] : *static_cast<const std::vector<Constant> *>(constants))
    if (const auto start = reinterpret_cast<int64_t>(memory.data());
        std::min(key[0], key[1]) >= start && std::max(key[0], key[1]) < start + std::ssize(memory))
      return copies->find(key, bytes, std::ssize(memory), [&](std::byte *to) { pack(to, product); });
  return nullptr;
}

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
    constants = options.constants;
    random = options.seed == 0 ? std::nullopt : std::optional(std::minstd_rand(options.seed));
    const size_t threads =
        std::min<unsigned>(options.threads ? options.threads : ThreadTeam::defaultSize(), MostThreads);
    if (workers.size() == threads)
      return;
    std::vector<Scratch> fresh;
    while (fresh.size() < threads)
      fresh.emplace_back(scratchBytes);
    workers = std::move(fresh);
  }

  void discard(std::span<std::byte>) override {}

  void runBatch(std::span<const Wave> waves) override {
    // The plan of a long batch would not stay in the cache.
    for (size_t first = 0; first < waves.size(); first += MostWavesAtOnce)
      runWaves(waves.subspan(first, std::min(MostWavesAtOnce, waves.size() - first)));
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

  void runWaves(std::span<const Wave> waves) {
    const bool wakesTeam = plan(waves);
    taskCount += std::ssize(shares);
    if (recorder)
      recorded.resize(shares.size());
    if (wakesTeam) {
      relay.reset(workers.size());
      team.run(workers.size(), [this](size_t self) { runShares(self); }, stop);
    } else {
      for (const Share &share : shares)
        run(share, workers.front(), false);
    }
    if (stop)
      stop->throwIfRequested();
    for (size_t i = 0; recorder && i < planned.size(); ++i)
      recorder->addHostWave(std::span(recorded).subspan(planned[i].begin, planned[i].end - planned[i].begin),
                            static_cast<int>(workers.size()), waveCosts[i] < SmallestWakingWave);
  }

  /// Fills `shares` and `planned`. Tells whether some wave is shared.
  bool plan(std::span<const Wave> waves) {
    estimate(waves);
    const bool isWorthWaking = workers.size() > 1 && std::ranges::max(waveCosts) >= SmallestWakingWave;
    shares.clear();
    planned.clear();
    const double *cost = costs.data();
    for (size_t i = 0; i < waves.size(); ++i) {
      const bool shared = isWorthWaking && waveCosts[i] >= SmallestSharedWave;
      const double shareCost =
          shared ? std::max(SmallestTask, waveCosts[i] / (TasksPerThread * workers.size())) : waveCosts[i];
      const size_t begin = shares.size();
      for (const Dispatch &dispatch : waves[i])
        split(dispatch, *cost++, shareCost);
      if (random)
        std::ranges::shuffle(std::span(shares).subspan(begin), *random);
      planned.push_back({begin, shares.size(), shared && shares.size() > begin + 1});
    }
    return std::ranges::any_of(planned, &Relay::Wave::isShared);
  }

  /// Fills `costs` and `waveCosts`.
  void estimate(std::span<const Wave> waves) {
    costs.clear();
    waveCosts.clear();
    for (const Wave wave : waves) {
      double &total = waveCosts.emplace_back();
      for (const Dispatch &dispatch : wave) {
        const int64_t trip = std::max<int64_t>(1, blocks[dispatch.task].cost(dispatch.scalars.data()));
        total += costs.emplace_back(static_cast<double>(trip) * static_cast<double>(dispatch.gridSize));
      }
    }
  }

  /// Adds pieces that cost about `shareCost` to `shares`.
  void split(const Dispatch &dispatch, double cost, double shareCost) {
    const int64_t trips = dispatch.gridSize;
    const int64_t pieces = std::clamp<int64_t>(static_cast<int64_t>(cost / shareCost), 1, trips);
    const int64_t least = trips / pieces, longer = trips % pieces;
    for (int64_t piece = 0, begin = 0; piece < pieces; ++piece) {
      const int64_t end = begin + least + (piece < longer);
      shares.push_back({&dispatch, begin, end, cost >= SmallestStreamingDispatch});
      begin = end;
    }
  }

  void runShares(size_t self) {
    const Dispatch *previous = nullptr;
    relay.join(self, planned, stop, [&](size_t index) {
      run(shares[index], workers[self], shares[index].dispatch == previous);
      previous = shares[index].dispatch;
    });
  }

  void run(const Share &share, const Scratch &worker, bool resumed) {
    if (isStopRequested(stop))
      return;
    const Dispatch &dispatch = *share.dispatch;
    const Task task{.buffers = dispatch.buffers.data(),
                    .bufferBytes = dispatch.bufferBytes.data(),
                    .scalars = dispatch.scalars.data(),
                    .begin = share.begin,
                    .end = share.end,
                    .scratch = worker.get(),
                    .streamBytes = share.streams ? StreamBytes : INT64_MAX,
                    .resumed = resumed,
                    .isStopRequested = isStopRequested,
                    .stopCheck = stop,
                    .constants = constants,
                    .findPacked = findPacked};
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
  std::vector<Scratch> workers; ///< The scratch of each thread.
  ThreadTeam team;
  Relay relay;
  int64_t taskCount = 0;
  Recorder *recorder = nullptr;
  StopCheck *stop = nullptr;
  const std::vector<Constant> *constants = nullptr;
  std::optional<std::minstd_rand> random; ///< With a seed, for the order of a wave's tasks.
  // Of the current waves; members so that a warm launch does not allocate.
  std::vector<double> costs, waveCosts; ///< Of each dispatch, and of each wave.
  std::vector<Relay::Wave> planned;
  std::vector<Share> shares;
  std::vector<HostTask> recorded; ///< For each share.
};

} // namespace

std::unique_ptr<Device> createHostDevice(const DeviceCode &code) {
  return std::make_unique<HostDevice>(code);
}

} // namespace ptoc
