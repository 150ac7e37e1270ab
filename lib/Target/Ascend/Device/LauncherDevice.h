#pragma once

#include "Support/SharedObject.h"
#include "Target/Ascend/Device/TaskTable.h"

namespace ptoc::vendor {

/// Runs each batch as one launch of the dispatcher in the module's library.
class LauncherDevice : public Device {
public:
  void beginLaunch(const DeviceOptions &) override { tasks = 0; }
  void discard(std::span<std::byte>) override {}
  void runBatch(std::span<const Wave> waves) final;
  DeviceStats stats() const final { return {tasks}; }

protected:
  LauncherDevice(const DeviceCode &code, const DeviceLibrary &built, int cubeCores);

  /// Calls `launch` on the table, and leaves the cores' reports in it.
  virtual void run(TaskTable &batch) = 0;
  /// `onDevice` is the table where the cores can read it.
  void launch(void *onDevice, uint64_t syncAddress) const;

private:
  const isa::Program program;
  const SharedObject library;
  ptoc_table::Launch *const entry;
  const int cubeCores;
  TaskTable table;
  int64_t tasks = 0;
};

} // namespace ptoc::vendor
