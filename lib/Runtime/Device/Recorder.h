#pragma once

#include "Runtime/Device/Device.h"

#include <chrono>

namespace ptoc {

struct Collective;
namespace isa {
struct Instr;
}

enum class BatchEnd : uint8_t { EndOfKernel, StitchMax, ScalarRead, WorkspaceLimit, Requested, Exchange };

/// The trips [begin, end) of a dispatch, on one core or thread.
struct PlacedTask {
  const Dispatch *dispatch;
  int64_t begin, end;
  int worker;
  int member = 0; ///< As in `TaskInfo::blockOf`.
};

struct HostTask : PlacedTask {
  std::chrono::steady_clock::time_point start, stop;
};

/// The modelled cycles of a wave, which takes the largest of the last three.
struct WaveCycles {
  int64_t before; ///< The launch of its batch, or the barrier after the last wave.
  int64_t cores, l2, gm;
};

/// What the model charges for the host's part in a launch, beside launching each batch.
enum class HostCost : uint8_t { RoundTrip, Calls, Table };

/// Follows one task of the simulator, on whichever thread runs it. Times are cycles from the task's start.
class TaskRecorder {
public:
  virtual ~TaskRecorder() = default;

  /// In program order: `instr` keeps its pipe busy; the scalar unit waits.
  virtual void addInstruction(const isa::Instr &instr, int64_t start, int64_t stop) = 0;
  virtual void addStall(int64_t start, int64_t stop) = 0;
  /// When all tasks of the wave have run. `start` counts from the start of the wave.
  virtual void place(int64_t start, int64_t cycles, int64_t scalarCycles) = 0;
};

/// Is told how one launch spends its time, for `--trace` and `--profile`. It changes nothing in the launch.
class Recorder {
public:
  virtual ~Recorder() = default;

  virtual void beginBatch(BatchEnd why) = 0;
  virtual void endBatch() = 0;

  /// From the host device, after each wave. A small one is not worth waking the other threads for.
  virtual void addHostWave(std::span<const HostTask> /*tasks*/, int /*threads*/, bool /*isSmall*/) {}

  /// From the simulator: a round trip as it happens, and the other costs before the first wave of a batch.
  virtual void addHostCost(HostCost /*cost*/, int64_t /*cycles*/) {}
  /// From the simulator, before each wave: a recorder for each task, valid until `endModelledWave`.
  virtual std::vector<TaskRecorder *> beginModelledWave(std::span<const PlacedTask> /*tasks*/) { return {}; }
  virtual void endModelledWave(const WaveCycles & /*cycles*/) {}

  /// Around each time that the launching thread deals with the other ranks.
  virtual void beginWait() {}
  virtual void endWait() {}
  /// From the simulator: the card stands still for the other ranks.
  virtual void addModelledWait(int64_t /*cycles*/) {}
  /// When it has arrived. The times are modelled cycles, or else the steady clock's nanoseconds.
  virtual void addTransfer(const Collective &, int64_t /*bytesSent*/, int64_t /*start*/, int64_t /*stop*/) {}
};

} // namespace ptoc
