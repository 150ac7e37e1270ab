#pragma once

#include "Target/Ascend/Isa/Operation.h"
#include "Target/Ascend/Simulator/Task.h"

#include <map>

namespace ptoc::sim {

/// For each pipe, how many of its operations are known to be complete.
using Clock = std::array<int64_t, isa::PipeCount>;

/// An operation's place in the order that flags and barriers guarantee.
struct Stamp {
  int pipe;
  int64_t number; ///< On its pipe, from 1.
  Clock after;
  int64_t start;       ///< In cycles.
  Clock issuedAfter{}; ///< What the scalar unit knew to be complete when it issued the operation.

  bool follows(int otherPipe, int64_t otherNumber) const { return otherNumber <= after[otherPipe]; }
};

/// Follows one task's instructions in program order, and works out what each must wait for and when it ends.
class Pipes {
public:
  explicit Pipes(const isa::Machine &machine) : machine(machine) {}

  void reset(TaskRecorder *taskRecorder);
  void chargeScalar(int64_t cycles = 1) {
    scalarPipe().ready.time += cycles;
    scalarPipe().busy += cycles;
  }
  /// For an instruction that only the scalar unit works on. Gives the time at which it starts.
  int64_t occupyScalar(const isa::Instr &instr, int64_t cycles);
  Stamp issue(const isa::Operation &operation);
  /// For a flag or a barrier. Throws `Fault`.
  void synchronise(const isa::Operation &operation, bool checksHazards);
  /// Writes the task's times into `log`. Throws `Fault` if a flag is still set.
  void finish(TaskLog &log);

  /// What is certain at some point: which operations are complete, and the earliest time.
  struct Moment {
    Clock clock{};
    int64_t time = 0;
    Clock waits{}; ///< How many of each pipe's waits have run.

    void join(const Moment &other);
  };
  /// When all that has been issued on `pipe` is complete.
  Moment drained(isa::Pipe pipe);
  /// Nothing more is issued before `time`.
  void stallUntil(int64_t time) { hold(isa::Pipe::S, {{}, time}); }

private:
  struct PipeState {
    Moment ready;         ///< For its next operation.
    int64_t issued = 0;   ///< How many operations it has had.
    int64_t drainsAt = 0; ///< When the last of them ends.
    int64_t busy = 0;     ///< The cycles that it has spent on them.
  };
  struct Flag {
    const isa::Instr *setBy;
    int64_t id;
    Moment fires;
  };

  PipeState &stateOf(isa::Pipe pipe) { return pipes[static_cast<int>(pipe)]; }
  PipeState &scalarPipe() { return stateOf(isa::Pipe::S); }
  void hold(isa::Pipe pipe, const Moment &until);

  const isa::Machine &machine;
  TaskRecorder *recorder = nullptr;
  std::array<PipeState, isa::PipeCount> pipes;
  /// For each flag, the number of its last wait among those of the waiting pipe.
  std::map<std::tuple<isa::Pipe, isa::Pipe, int64_t>, int64_t> lastWaits;
  std::vector<Flag> flags; ///< Those set and not yet waited for.
};

} // namespace ptoc::sim
