#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Runtime/Device/Recorder.h"
#include "Tools/Profile/Sites.h"
#include "Tools/Profile/Tracks.h"

#include <map>

namespace ptoc::profile {

/// What a part of a launch's time is put down to.
enum class Cause : uint8_t {
  // On the simulator. The pipes are in the order of `isa::Pipe`.
  PipeS,
  PipeV,
  PipeM,
  PipeMte1,
  PipeMte2,
  PipeMte3,
  PipeFix,
  Launches,
  RoundTrips,
  Calls,
  Table,
  Barriers,
  Gm,
  L2,
  Waits,
  // On both.
  FewTasks,
  Imbalance,
  Ranks,
  // On the host.
  Work,
  Control,
  SmallWaves,
  SingleTrips,
  Scheduling,
  Profiling,
};
inline constexpr size_t CauseCount = static_cast<size_t>(Cause::Profiling) + 1;

struct CauseTimes : std::array<int64_t, CauseCount> {
  int64_t &of(Cause cause) { return (*this)[static_cast<size_t>(cause)]; }
  int64_t of(Cause cause) const { return (*this)[static_cast<size_t>(cause)]; }
  Cause largest() const { return static_cast<Cause>(std::ranges::max_element(*this) - begin()); }
  int64_t total() const;
};

using PipeCycles = std::array<int64_t, isa::PipeCount>;

struct SiteTotals {
  int64_t calls = 0, tasks = 0;
  int64_t time = 0; ///< Its part of the waves that it ran in.
  int64_t busy = 0; ///< Of its tasks, on all cores or threads.
  std::array<double, CauseCount> causes{};
  std::map<std::pair<uint32_t, uint32_t>, PipeCycles> byOrigin; ///< On the simulator: by point and label.
};

/// Tracks of the whole launch. Those of the workers follow: one for a thread; for a core, one for its tasks
/// and one for each pipe.
enum : uint8_t { BatchTrack, WaveTrack, OverheadTrack, FirstWorkerTrack };
inline constexpr size_t TracksPerCore = 1 + isa::PipeCount;

struct Transfer {
  const Collective *collective;
  int64_t bytesSent, start, stop;
};

/// Where the time of one launch went: in cycles on the simulator, in nanoseconds on the host.
struct Recording {
  const Sites &sites;
  const isa::Machine *machine; ///< Null on the host.
  Tracks tracks;
  LaunchStats stats = {};
  int64_t time = 0;
  CauseTimes causes = {}; ///< They add up to `time`.
  std::vector<SiteTotals> bySite = std::vector<SiteTotals>(sites.size());
  std::map<BatchEnd, int64_t> batchEnds = {};
  std::vector<int64_t> threadBusy = {};
  std::vector<Transfer> transfers = {};   ///< They do not overlap.
  std::optional<Diagnostic> failure = {}; ///< What stopped the launch.

  double microsecondsOf(int64_t units) const {
    return static_cast<double>(units) / (machine ? machine->clockMHz : 1000);
  }
};

/// Deals out a whole number in proportion to weights, so that the parts add up to it exactly.
class Apportioner {
public:
  Apportioner(int64_t whole, int64_t totalWeight) : whole(whole), totalWeight(totalWeight) {}
  int64_t take(int64_t weight);

private:
  int64_t whole, totalWeight, weightSoFar = 0, taken = 0;
};

/// What the recorders of both devices do alike.
class LaunchRecorder : public Recorder {
public:
  LaunchRecorder(const Sites &sites, const isa::Machine *machine, size_t capacity)
      : recording{sites, machine, Tracks(capacity)} {}

  /// The launch has returned, or thrown, at `stop`.
  virtual void finish(std::chrono::steady_clock::time_point stop) = 0;
  void addTransfer(const Collective &collective, int64_t bytesSent, int64_t start, int64_t stop) final;

  Recording recording;
  const std::chrono::steady_clock::time_point startedAt = std::chrono::steady_clock::now();

protected:
  struct TaskTotal {
    uint32_t site;
    bool startsCall;
    int64_t busy;
  };

  void openBatch(BatchEnd why);
  void closeBatch();
  /// Moves `recording.time` on.
  void spend(Cause cause, int64_t time);
  void spendOnTrack(Cause cause, Subject::Kind kind, int64_t time);
  /// The calls share the wave's time as their tasks were busy.
  void spendOnWave(const CauseTimes &causes, std::span<const TaskTotal> tasks);

  Subject subjectOf(const PlacedTask &task) const;
  static bool startsCall(const PlacedTask &task);

private:
  std::optional<Slice> batch; ///< The one that is open.
  int64_t batchCount = 0, waveCount = 0;
};

std::unique_ptr<LaunchRecorder> createHostRecorder(const Sites &sites, size_t capacity);
std::unique_ptr<LaunchRecorder> createModelRecorder(const Sites &sites, size_t capacity);

} // namespace ptoc::profile
