#pragma once

#include "Module/Device.h"
#include "Simulator/Backlog.h"
#include "Simulator/Fault.h"
#include "Simulator/PoisonTracker.h"
#include "Simulator/RaceDetector.h"
#include "Simulator/Slice.h"

namespace ptoc::sim {

/// What all cores share during a launch.
struct Launch {
  bool isEstimate = false, checksHazards = true;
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

private:
  void start(const Task &task);
  void run(const isa::Body &body);
  void run(const isa::Instr &instr);
  void run(const ScalarInstr &instr);
  void run(const isa::Loop &loop);
  void run(const isa::Branch &branch);
  void run(const isa::Check &check);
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

  const Dispatch *dispatch = nullptr;
  const isa::Block *block = nullptr;
  TaskLog *log = nullptr;
  std::vector<int64_t> registers;
  std::vector<Reg> loopIndices; ///< Of the loops that are running.
};

} // namespace ptoc::sim
