// The wall time of a launch on the host.

#include "Tools/Profile/Recording.h"

#include <numeric>

namespace ptoc::profile {
namespace {

using Clock = std::chrono::steady_clock;

class HostRecorder final : public LaunchRecorder {
public:
  HostRecorder(const Sites &sites, size_t capacity) : LaunchRecorder(sites, nullptr, capacity) {}

  void beginBatch(BatchEnd why) override {
    runControlUntil(Clock::now());
    openBatch(why);
  }
  void endBatch() override { closeBatch(); }
  void finish(Clock::time_point stop) override { runControlUntil(stop); }
  void beginWait() override { runControlUntil(Clock::now()); }
  void endWait() override {
    spendOnTrack(Cause::Ranks, Subject::Kind::Ranks, timeOf(Clock::now()) - recording.time);
  }

  void addHostWave(std::span<const HostTask> tasks, int threads, bool isSmall) override {
    const int64_t time = timeOf(Clock::now()) - recording.time;
    recording.threadBusy.resize(threads);
    busyInWave.assign(threads, 0);
    totals.clear();
    // A thread that helps another takes tasks out of their order.
    inOrder.assign(tasks.begin(), tasks.end());
    if (recording.tracks.keepsSlices())
      std::ranges::sort(inOrder, {}, [](const HostTask &task) { return std::pair(task.start, task.stop); });
    for (const HostTask &task : inOrder) {
      const Slice slice{subjectOf(task), timeOf(task.start), timeOf(task.stop)};
      recording.tracks.add(FirstWorkerTrack + task.worker, slice);
      recording.threadBusy[task.worker] += slice.busy;
      busyInWave[task.worker] += slice.busy;
      totals.push_back({slice.subject.site, startsCall(task), slice.busy});
    }
    spendOnWave(explain(time, isSmall), totals);
    spend(Cause::Profiling, timeOf(Clock::now()) - recording.time);
  }

private:
  int64_t timeOf(Clock::time_point moment) const {
    return std::chrono::nanoseconds(moment - startedAt).count();
  }

  void runControlUntil(Clock::time_point moment) {
    spendOnTrack(Cause::Control, Subject::Kind::Control, timeOf(moment) - recording.time);
  }

  CauseTimes explain(int64_t time, bool isSmall) const {
    const int64_t threads = std::ssize(busyInWave), tasks = std::ssize(totals);
    const int64_t longest = std::ranges::max(busyInWave);
    CauseTimes causes{};
    causes.of(Cause::Scheduling) = time - longest;
    if (threads > 1 && (isSmall || tasks == 1)) {
      causes.of(isSmall ? Cause::SmallWaves : Cause::SingleTrips) = longest;
      return causes;
    }
    const int64_t mean = std::accumulate(busyInWave.begin(), busyInWave.end(), int64_t{0}) / threads;
    causes.of(Cause::Work) = mean;
    causes.of(tasks < threads ? Cause::FewTasks : Cause::Imbalance) = longest - mean;
    return causes;
  }

  // Of the wave at hand.
  std::vector<HostTask> inOrder;
  std::vector<TaskTotal> totals;
  std::vector<int64_t> busyInWave; ///< By thread.
};

} // namespace

std::unique_ptr<LaunchRecorder> createHostRecorder(const Sites &sites, size_t capacity) {
  return std::make_unique<HostRecorder>(sites, capacity);
}

} // namespace ptoc::profile
