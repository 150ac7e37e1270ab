#pragma once

#include "Runtime/Device/Device.h"
#include "Target/Ascend/Isa/Program.h"
#include "Target/Ascend/Isa/ptoc_table.hpp"

namespace ptoc::vendor {

/// The host's copy of a batch's table, as ptoc_table.hpp lays it out.
class TaskTable {
public:
  TaskTable(const isa::Program &program, int cubeCores);

  void fill(std::span<const Wave> waves);
  std::span<int64_t> words() { return table; }
  /// The start of `words`, up to the end of what the cores write.
  std::span<int64_t> reports() { return words().first(startsOffset()); }
  int64_t taskCount() const { return dealt; }

  /// After the batch: throws the failed check that is first in program order, or that a core did not run.
  void checkReports() const;

private:
  int64_t startsOffset() const { return ptoc_table::LineWords + std::ssize(tasksOfCore) * reportWords; }
  int64_t addCall(const Dispatch &dispatch);
  ptoc_table::Task taskAt(int64_t offset) const;
  Error failureIn(const int64_t *report) const;

  const isa::Program &program;
  std::vector<bool> isMixed; ///< By block.
  const int cubeCores;
  const int64_t reportWords;
  std::vector<int64_t> table;
  std::vector<std::vector<ptoc_table::Task>> tasksOfCore;
  int64_t dealt = 0;
};

} // namespace ptoc::vendor
