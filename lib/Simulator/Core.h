#pragma once

#include "Module/Device.h"
#include "Simulator/Backlog.h"
#include "Simulator/Fault.h"
#include "Simulator/RaceDetector.h"

namespace ptoc::sim {

struct Task {
  const Dispatch *dispatch;
  int64_t begin, end;
  uint64_t seed;
};

/// Runs tasks of either kind of core, one at a time: the scalar unit, and all that it drives.
class Core {
public:
  explicit Core(const isa::Program &program);

  /// Returns the task's cycles. Throws `Error`.
  int64_t run(const Task &task, bool checkHazards);
  /// The bytes that the last task moved to or from each of its buffers.
  std::span<const int64_t> traffic() const { return bytesMoved; }

private:
  void start(const Task &task);
  void run(const isa::Body &body);
  void run(const isa::Instr &instr);
  void run(const ScalarInstr &instr);
  void run(const isa::Loop &loop);
  void run(const isa::Branch &branch);
  void run(const isa::Check &check);
  std::byte *accessGm(const isa::Operation &operation);

  Diagnostic report(const Fault &fault) const;
  void noteIndices(Diagnostic &diagnostic) const;

  const isa::Program &program;
  const isa::Machine &machine;
  Datapath datapath;
  Pipes pipes;
  RaceDetector races;
  Backlog backlog;

  const Dispatch *dispatch = nullptr;
  const isa::Block *block = nullptr;
  bool checksHazards = true;
  std::vector<int64_t> registers, bytesMoved;
  std::vector<Reg> loopIndices; ///< Of the loops that are running.
};

} // namespace ptoc::sim
