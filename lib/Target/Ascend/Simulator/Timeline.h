#pragma once

#include "Target/Ascend/Isa/ptoc_table.hpp"
#include "Target/Ascend/Simulator/L2Cache.h"
#include "Target/Ascend/Simulator/Task.h"

namespace ptoc::sim {

/// The time of a whole launch: its batches, its waves, and what the cores of a wave share.
class Timeline {
public:
  explicit Timeline(const isa::Machine &machine);

  void reset();
  void discard(std::span<const std::byte> bytes) { l2.discard(bytes); }
  /// `amount` counts round trips, calls or the table's bytes. Gives the cycles that they take.
  int64_t addHostCost(HostCost cost, int64_t amount);
  /// There is a log for each task. `start` is null for the first wave of a batch.
  WaveCycles addWave(std::span<const Task> tasks, std::span<const TaskLog> logs,
                     const ptoc_table::WaveStart *start);
  void report(DeviceStats &stats) const;

private:
  struct CoreTimes {
    int64_t inWave = 0; ///< When it has done its tasks of the wave at hand.
    std::array<int64_t, isa::PipeCount> busy{};
  };
  /// Every cycle of a launch is in one of those on the first two lines.
  struct Totals {
    int64_t launch = 0, barrier = 0, coreBound = 0, l2Bound = 0, gmBound = 0;
    int64_t roundTrip = 0, call = 0, table = 0;
    int64_t bytesLoaded = 0, bytesStored = 0, gmBytes = 0;
  };
  struct Transfer {
    int64_t time; ///< From the start of the wave.
    const GmAccess *access;
    const std::byte *buffer;
  };

  /// Returns the time of the core that ends last, and fills `transfers`.
  int64_t runCores(std::span<const Task> tasks, std::span<const TaskLog> logs);
  void reportPipes(CoreKind kind, std::vector<Counter> &counters) const;

  const isa::Machine &machine;
  L2Cache l2;
  std::vector<CoreTimes> cores; ///< Numbered as in `Share`.
  Totals totals;
  std::vector<Transfer> transfers; ///< Of the wave at hand.
};

} // namespace ptoc::sim
