#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Runtime/Module/Module.h"
#include "Support/OutputFile.h"

#include <chrono>
#include <iosfwd>

namespace ptoc::profile {

class LaunchRecorder;
class Sites;

/// Records launches of one kernel, and keeps the fastest for `--profile` and `--trace`.
class Profiler {
public:
  using Time = std::chrono::steady_clock::time_point;

  /// `module` is the very one that is launched; null stands for the reference interpreter. Throws `BadUsage`,
  /// naming `option`, if there are no times to report.
  Profiler(const Module *module, size_t kernel, bool keepsSlices, const std::string &option);
  ~Profiler();

  /// Before any launch. Each rank keeps only its share of a trace's size.
  void setRank(int own, int count);
  /// Sets up `settings` for a launch that starts now, and gives that time.
  Time beginLaunch(LaunchSettings &settings);
  /// Is left out for a warm-up.
  void endLaunch(const LaunchStats &stats, Time stop);
  /// Keeps the launch as far as it came, for a trace.
  void abandonLaunch(const Diagnostic &hazard);

  void printReport(std::ostream &out) const;
  /// `others` are the `traceEvents` of other ranks.
  void writeTrace(OutputFile &file, std::span<const std::string> others = {}) const;
  std::string traceEvents() const;
  /// What the trace has merged in order to stay small; empty if nothing.
  std::string describeCoarsening() const;

private:
  std::unique_ptr<Sites> sites;
  size_t capacity;
  std::optional<int> rank;
  std::unique_ptr<LaunchRecorder> running, kept;
  int64_t launches = 0;
};

} // namespace ptoc::profile
