#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Runtime/Device/Recorder.h"
#include "Runtime/Module/Arguments.h"
#include "Runtime/Schedule/Batch.h"
#include "Runtime/Schedule/Exchanges.h"
#include "Runtime/Schedule/Staging.h"
#include "Runtime/Schedule/Workspace.h"

namespace ptoc::runtime {

/// Gathers the calls of a launch into batches for one device, and gives temporaries their memory.
class Stitcher {
public:
  explicit Stitcher(Device &device);

  /// `settings` has a `stitchMax`.
  void beginLaunch(uint32_t bufferCount, const Arguments &arguments, const LaunchSettings &settings);
  LaunchStats endLaunch();

  void call(const control::Call &call, const int64_t *registers);
  void allocate(control::BufferId id, int64_t bytes, const SourcePoint &where);
  void free(control::BufferId id);
  /// Starts it. Calls wait for it only if they touch its buffers.
  void exchange(const control::Exchange &exchange, const int64_t *registers);
  /// An element, after any pending write to it has been carried out. Valid until the next call.
  const std::byte *await(control::BufferId id, int64_t element, int64_t elementSize);
  /// The start of a buffer, if its elements `first` to `last` exist, are final and can be read in place; else
  /// null.
  const std::byte *peek(control::BufferId id, int64_t first, int64_t last, int64_t elementSize);
  void endInstance();
  void endBatch(BatchEnd why);
  /// Runs the pending calls if one of them can fail, since its error comes before any that the host finds
  /// now.
  void finishChecks();
  /// After an error.
  void abandon() noexcept { exchanges.abandon(); }

private:
  void makeRoom(int64_t bytes, const SourcePoint &where);
  void noteRead(Buffer &buffer);
  /// Runs the pending calls while the exchanges that stand in the way of this access arrive.
  void awaitExchanges(const Buffer &buffer, bool isWrite);
  void finishOldestExchange();
  /// The other ranks must not go on with what a failed check should have stopped.
  void settleChecks();

  Device &device;
  const int64_t machineBytes = machineMemoryBytes();
  LaunchSettings settings;
  LaunchStats stats;

  Batch batch;
  int instances = 0;
  size_t callsBeforeInstance = 0;
  bool hasPendingChecks = false;
  bool hasQueuedChecks = false; ///< Of which a device with a stream may not have told yet.
  bool hasReadScalars = false;  ///< In this launch.

  std::optional<Staging> staging; ///< For a device with memory of its own.
  Workspace workspace;
  size_t parameterCount = 0;
  uint64_t allocations = 0; ///< In this launch.
  std::vector<Buffer> buffers;
  std::vector<const SourcePoint *> declarations; ///< Of each live temporary.
  std::vector<Workspace::Range> ranges;          ///< Of each buffer; empty unless it is a live temporary.
  std::vector<Workspace::Range> retiring;        ///< Freed, but still used by the batch.

  std::string_view kernelName;
  Exchanges exchanges{device};
  std::vector<Workspace::Range> travelling; ///< Freed, but still used by an exchange.
};

} // namespace ptoc::runtime
