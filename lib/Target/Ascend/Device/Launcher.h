#pragma once

#include "Support/SharedObject.h"
#include "Target/Ascend/Device/TaskTable.h"

namespace ptoc::vendor {

/// The dispatcher in a module's library. One launch of it runs a batch.
class Launcher {
public:
  explicit Launcher(const DeviceLibrary &built);

  /// `table` is where the cores can read it.
  void launch(void *table, int cubeCores, uint64_t syncAddress, void *stream) const;
  /// Whether it heeds the opening and closing alarms, as those of older modules do not.
  bool chainsBatches() const;

private:
  const SharedObject library;
  ptoc_table::Launch *const entry;
};

} // namespace ptoc::vendor
