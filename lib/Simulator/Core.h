#pragma once

#include "Module/Device.h"
#include "Simulator/Backlog.h"
#include "Simulator/Fault.h"
#include "Simulator/RaceDetector.h"

namespace ptoc::sim {

/// Runs tasks of either kind of core, one at a time: the scalar unit, and all that it drives.
class Core {
public:
  /// `options` are read for each task.
  Core(const isa::Program &program, const DeviceOptions &options);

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
  std::byte *accessGm(const isa::Operation &operation, int64_t time);

  Diagnostic report(const Fault &fault) const;
  void noteIndices(Diagnostic &diagnostic) const;

  const isa::Program &program;
  const isa::Machine &machine;
  const DeviceOptions &options;
  Datapath datapath;
  Pipes pipes;
  RaceDetector races;
  Backlog backlog;

  const Dispatch *dispatch = nullptr;
  const isa::Block *block = nullptr;
  TaskLog *log = nullptr;
  std::vector<int64_t> registers;
  std::vector<Reg> loopIndices; ///< Of the loops that are running.
};

} // namespace ptoc::sim
