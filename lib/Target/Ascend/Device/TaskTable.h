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

  /// After the batch: throws the failed check that is first in program order, or that a core did not run.
  void checkReports() const;

private:
  int64_t reportsEnd() const { return ptoc_table::LineWords + std::ssize(tasksOfCore) * reportWords; }
  /// Appends the alarms.
  void planWaveStarts(std::span<const Wave> waves);
  int64_t addCall(const Dispatch &dispatch, int member);
  ptoc_table::Task taskAt(int64_t offset) const;
  Error failureIn(const int64_t *report) const;

  const isa::Program &program;
  std::vector<isa::TaskEffects> effects; ///< By task.
  const int cubeCores;
  const int64_t reportWords;
  std::vector<int64_t> table;
  std::vector<std::vector<ptoc_table::Task>> tasksOfCore;
  std::vector<ptoc_table::WaveStart> waveStarts;
  int64_t dealt = 0;
};

} // namespace ptoc::vendor
