#pragma once

// A finished block, reduced to what the checker needs: who touches which bytes, and the flags and barriers.

#include "Target/Ascend/Instr.h"

namespace ptoc::ascend::check {

struct Bytes {
  const Value *buffer = nullptr; ///< In GM, and then the whole of it; else the rest applies.
  isa::Memory memory = isa::Memory::UB;
  int64_t begin = 0, end = 1;

  bool overlaps(const Bytes &other) const {
    return buffer == other.buffer && memory == other.memory && begin < other.end && other.begin < end;
  }
};

/// One operand of one instruction, in one slot. Sites are never shared: a join of paths could then no longer
/// tell which flag covers which.
struct Site {
  Bytes bytes;
  isa::Pipe pipe;
  bool writes;
  const Op *op;
};

/// A number that may depend on one slot variable.
struct BySlot {
  int slot = -1;
  std::array<int, 2> values{};
};

struct Touch {
  BySlot site;
  BySlot copy; ///< Into `Trace::copies`; its first value is -1 for GM.
  bool reads, writes;
  bool isWrittenAtIssue = false;
};

struct Step {
  enum class Kind : uint8_t { Access, Declare, Set, Wait, Barrier, Loop, Branch, Slot };

  Kind kind;
  const Op *op;
  std::vector<Touch> touches = {};
  /// The event of a flag, or the copy that is declared. `Slot` runs its region for both values of
  /// `number.slot`.
  BySlot number = {};
  isa::Pipe from = isa::Pipe::All, to = isa::Pipe::All;
  std::vector<std::vector<Step>> regions = {};
  std::vector<int> sitesApart = {}; ///< Of a loop: those that touch other bytes in each trip.
};

/// One slot of one declared tile.
struct Copy {
  Bytes bytes;
  const Op *declaration;
};

struct Trace {
  std::vector<Step> steps;
  std::vector<Site> sites;
  std::vector<Copy> copies;
  std::vector<int> waits; ///< For each event, the site that stands for its last wait. It has no bytes.
  int slotCount = 0;
};

/// Refuses a tile or an event id that may be out of bounds.
Trace traceOf(const Function &block, const isa::Machine &machine);

} // namespace ptoc::ascend::check
