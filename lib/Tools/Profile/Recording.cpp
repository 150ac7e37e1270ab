#include "Tools/Profile/Recording.h"

#include <cmath>
#include <numeric>

namespace ptoc::profile {

int64_t CauseTimes::total() const { return std::accumulate(begin(), end(), int64_t{0}); }

int64_t Apportioner::take(int64_t weight) {
  weightSoFar += weight;
  const double share =
      weightSoFar >= totalWeight ? 1 : static_cast<double>(weightSoFar) / static_cast<double>(totalWeight);
  const int64_t part = std::llround(share * static_cast<double>(whole)) - taken;
  taken += part;
  return part;
}

void LaunchRecorder::addTransfer(const Collective &collective, int64_t bytesSent, int64_t start,
                                 int64_t stop) {
  constexpr size_t MostTransfers = 20'000;
  std::vector<Transfer> &transfers = recording.transfers;
  if (!recording.tracks.keepsSlices() || transfers.size() == MostTransfers)
    return;
  const int64_t origin =
      recording.machine ? 0 : std::chrono::nanoseconds(startedAt.time_since_epoch()).count();
  transfers.push_back({&collective, bytesSent,
                       std::max(start - origin, transfers.empty() ? 0 : transfers.back().stop),
                       stop - origin});
}

void LaunchRecorder::openBatch(BatchEnd why) {
  ++recording.batchEnds[why];
  batch = {{.kind = Subject::Kind::Batch, .detail = static_cast<uint8_t>(why), .first = batchCount++},
           recording.time,
           recording.time};
}

void LaunchRecorder::closeBatch() {
  if (batch)
    recording.tracks.add(BatchTrack, {batch->subject, batch->start, recording.time});
  batch.reset();
}

void LaunchRecorder::spend(Cause cause, int64_t time) {
  recording.causes.of(cause) += time;
  recording.time += time;
}

void LaunchRecorder::spendOnTrack(Cause cause, Subject::Kind kind, int64_t time) {
  recording.tracks.add(OverheadTrack, {{kind}, recording.time, recording.time + time});
  spend(cause, time);
}

void LaunchRecorder::spendOnWave(const CauseTimes &causes, std::span<const TaskTotal> tasks) {
  const int64_t time = causes.total();
  const Subject wave{.kind = Subject::Kind::Wave,
                     .detail = static_cast<uint8_t>(causes.largest()),
                     .first = waveCount++,
                     .last = std::ssize(tasks)};
  recording.tracks.add(WaveTrack, {wave, recording.time, recording.time + time});
  for (size_t cause = 0; cause < CauseCount; ++cause)
    spend(static_cast<Cause>(cause), causes[cause]);

  int64_t busy = 0;
  for (const TaskTotal &task : tasks)
    busy += task.busy;
  Apportioner parts(time, busy);
  for (const TaskTotal &task : tasks) {
    SiteTotals &site = recording.bySite[task.site];
    const int64_t part = parts.take(task.busy);
    site.calls += task.startsCall;
    ++site.tasks;
    site.time += part;
    site.busy += task.busy;
    const double share = static_cast<double>(part) / static_cast<double>(std::max<int64_t>(time, 1));
    for (size_t cause = 0; cause < CauseCount; ++cause)
      site.causes[cause] += share * static_cast<double>(causes[cause]);
  }
}

Subject LaunchRecorder::subjectOf(const PlacedTask &task) const {
  return {.kind = Subject::Kind::Task,
          .site = recording.sites.numberOf(task.dispatch->call),
          .block = recording.sites.module.code.tasks[task.dispatch->task].blockOf(task.member),
          .first = task.begin,
          .last = task.end};
}

bool LaunchRecorder::startsCall(const PlacedTask &task) { return task.begin == 0 && task.member == 0; }

} // namespace ptoc::profile
