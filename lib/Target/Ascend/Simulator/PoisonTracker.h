#pragma once

#include "Target/Ascend/Simulator/MaskLanes.h"
#include "Target/Ascend/Simulator/Temporaries.h"

namespace ptoc::sim {

/// Follows poison through one task: bytes that were never written or have been clobbered, and all that is
/// computed from them. Computing on poison is harmless; storing it to GM or reading it as a scalar is a
/// fault.
class PoisonTracker {
public:
  PoisonTracker(const isa::Machine &machine, Datapath &datapath) : machine(machine), datapath(datapath) {}

  void reset(const isa::Block &block);
  /// Another core may run the grid's next trip, so what the last one wrote on chip becomes poison.
  void beginTrip(bool isFirst);
  /// In program order, before the operation runs. `temporary` is its GM operand, if that is one. Throws
  /// `Fault`.
  void observe(const isa::Operation &operation, Temporary *temporary);

private:
  /// Higher marks are indices into `origins`.
  enum : Mark { Clean, Unwritten, Stale, Untraced, FirstOrigin };

  /// The instruction that clobbered some bytes, or the first to read unwritten ones.
  struct Origin {
    const isa::Instr *instr;
    bool clobbers;

    bool operator==(const Origin &) const = default;
  };
  struct Bank {
    std::vector<Mark> marks; ///< Allocated on first use.
    int64_t dirtyEnd = 0;
    std::vector<uint8_t> isOfTrip; ///< For each 32-byte block, whether the trip at hand has written it.
  };

  Bank &bankOf(isa::Memory memory);
  OperandMarks marksOf(const isa::Operation &operation);
  Mark markFor(Origin origin);
  std::string explain(const Origin &origin) const;
  void requireClean(const isa::Operation &operation, const Marks &marks, const char *verb);

  /// These return whether any of the result is poison, and if so fill `result`.
  bool load(const isa::Operation &operation, Temporary &temporary);
  bool compute(const isa::Operation &operation, const OperandMarks &marks);
  void noteWrites(const isa::Operation &operation);
  void clobber(const isa::Operation &operation);
  void write(const isa::Operation &operation, const Marks &destination, bool hasPoison);

  const isa::Machine &machine;
  Datapath &datapath;
  const isa::Block *block = nullptr;
  std::array<Bank, isa::MemoryCount> banks;
  MaskLanes maskLanes;
  std::vector<Origin> origins;
  std::vector<Mark> result; ///< Of the operation at hand, row by row.
};

} // namespace ptoc::sim
