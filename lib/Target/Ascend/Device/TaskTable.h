#pragma once

#include "Runtime/Device/Device.h"
#include "Target/Ascend/Isa/Tasks.h"
#include "Target/Ascend/Isa/ptoc_table.hpp"

namespace ptoc::vendor {

/// The host's copy of a batch's table, as ptoc_table.hpp lays it out.
class TaskTable {
public:
  TaskTable(const isa::Program &program, int cubeCores);

  void fill(std::span<const Wave> waves);
  std::span<int64_t> words() { return table; }
  /// The start of `words`, up to the end of the reports.
  std::span<int64_t> reports() { return words().first(reportsEnd()); }
  int64_t taskCount() const { return dealt; }
  const ptoc_table::WaveStart &startOf(size_t wave) const { return waveStarts[wave]; }

  bool canFail() const { return hasChecks; }
  /// Comes after `fill`. Gives the offset of the closing alarm.
  int64_t addClosingAlarm();
  void setOpeningAlarm(int64_t offset);

  /// After the batch: throws the failed check that is first in program order, or that a core did not run.
  void checkReports() const { checkReports(table); }
  /// The same for a copy of what `words` was for some batch.
  void checkReports(std::span<const int64_t> copy) const;
  bool hasFailedCheck(std::span<const int64_t> copy) const;
  void clearReports(std::span<int64_t> copy) const;

private:
  int64_t reportsEnd() const { return ptoc_table::LineWords + std::ssize(tasksOfCore) * reportWords; }
  /// Appends the alarms.
  void planWaveStarts(std::span<const Wave> waves);
  int64_t addCall(const Dispatch &dispatch, int member);
  int64_t addAlarm();
  Error failureIn(const int64_t *report, std::span<const int64_t> copy) const;

  const isa::Program &program;
  std::vector<isa::TaskEffects> effects; ///< By task.
  const int cubeCores;
  const int64_t reportWords;
  std::vector<int64_t> table;
  std::vector<std::vector<ptoc_table::Task>> tasksOfCore;
  std::vector<ptoc_table::WaveStart> waveStarts;
  int64_t dealt = 0;
  bool hasChecks = false;
};

} // namespace ptoc::vendor
