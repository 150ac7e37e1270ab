#pragma once

#include "Target/Ascend/Simulator/RaceDetector.h"

#include <deque>

namespace ptoc::sim {

/// What joins the cores of one mixed task: their cross-core flags, and the order that those guarantee.
/// Member 0 is the cube core, and the halves follow.
class Group {
public:
  static constexpr int Members = 1 + isa::HalvesPerGroup;

  explicit Group(const isa::Machine &machine) : machine(machine), pending(machine.crossCoreFlags) {}

  void join(int member, RaceDetector &races) { detectors[member] = &races; }

  /// `done` is the work of `member` that the signal follows. Throws `Fault` if a counter overflows.
  void signal(int member, const isa::Operation &flag, const Clock &done, int64_t time);
  /// Takes a signal from each core of the other side, and gives the time at which the last arrives. Takes
  /// none if one is missing.
  std::optional<int64_t> tryToWait(int member, const isa::Operation &flag);
  /// Throws `Fault` if an access to GM conflicts with one of another member that it does not follow.
  void requireOrdered(int member, const isa::Operation &access, const std::byte *buffer) const;
  /// A signal of `member` that nobody has waited for, if any.
  const isa::Instr *findLeftover(int member) const;

private:
  using Knowledge = std::array<Clock, Members>; ///< Of each member, the work that is known to be complete.

  struct Signal {
    const isa::Instr *instr;
    Knowledge knowledge;
    int64_t arrival;
  };
  using Counter = std::deque<Signal>;

  static bool areOpposite(int a, int b) { return (a == 0) != (b == 0); }

  const isa::Machine &machine;
  std::vector<std::array<std::array<Counter, Members>, Members>> pending; ///< By flag, sender and receiver.
  std::array<Knowledge, Members> known{};
  std::array<RaceDetector *, Members> detectors{};
};

} // namespace ptoc::sim
