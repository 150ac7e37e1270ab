#pragma once

#include "Runtime/Device/Device.h"
#include "Target/Ascend/Simulator/Backlog.h"
#include "Target/Ascend/Simulator/Fault.h"
#include "Target/Ascend/Simulator/Group.h"
#include "Target/Ascend/Simulator/PoisonTracker.h"
#include "Target/Ascend/Simulator/RaceDetector.h"
#include "Target/Ascend/Simulator/ScalarCache.h"
#include "Target/Ascend/Simulator/Slice.h"

namespace ptoc::sim {

/// What all cores share during a launch.
struct Launch {
  bool isEstimate = false, checksHazards = true;
  StopCheck *stop = nullptr;
  uint16_t poison = 0;
  Slice slice; ///< For an estimate.
  Temporaries temporaries;
};

/// Runs tasks of either kind of core, one at a time: the scalar unit, and all that it drives.
class Core {
public:
  Core(const isa::Program &program, Launch &launch);

  /// Throws `Error`.
  void run(const Task &task, uint64_t seed, TaskLog &log);
  /// The same for the members of a mixed task. Each runs until it must wait for another.
  static void runTogether(std::span<Core *const> cores, const Task *tasks, uint64_t seed, TaskLog *logs);

private:
  /// What is left of a body that is running.
  struct Frame {
    const isa::Statement *next, *end;
    const isa::Loop *loop; ///< If it is a trip of one.
  };

  void start(const Task &task, uint64_t seed, TaskLog &log, Group *group);
  /// Runs until the task ends or `blockedAt` is set.
  void resume();
  [[noreturn]] void fail(const Fault &fault) const;
  void enter(const isa::Body &body, const isa::Loop *loop = nullptr);
  void leave();
  void beginTrip(const isa::Loop &loop, int64_t index);
  void meetGroup(const isa::Operation &flag);
  void run(const isa::Instr &instr);
  void run(const ScalarInstr &instr);
  void run(const isa::Loop &loop);
  void run(const isa::Branch &branch);
  void run(const isa::Check &check);
  void loadScalar(const isa::Instr &instr);
  int64_t execute(const isa::Operation &operation, const Stamp &stamp, std::byte *buffer);
  std::byte *accessGm(const isa::Operation &operation, int64_t time);

  void noteIndices(Diagnostic &diagnostic) const;

  const isa::Program &program;
  const isa::Machine &machine;
  Launch &launch;
  Datapath datapath;
  Pipes pipes;
  RaceDetector races;
  PoisonTracker poisons;
  Backlog backlog;
  ScalarCache scalarCache;

  const Dispatch *dispatch = nullptr;
  const isa::Block *block = nullptr;
  TaskLog *log = nullptr;
  std::vector<int64_t> registers;
  std::vector<Frame> frames; ///< Outermost first.

  // In a mixed task.
  Group *group = nullptr;
  int member = 0;
  const isa::Instr *blockedAt = nullptr; ///< A wait whose signal has not been given yet.
  int64_t flagsPassed = 0;
};

} // namespace ptoc::sim
