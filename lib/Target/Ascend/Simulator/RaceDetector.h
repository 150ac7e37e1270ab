#pragma once

#include "Target/Ascend/Simulator/Pipes.h"

namespace ptoc::sim {

/// Finds two accesses of one task to the same bytes, on chip or in GM, of which one is a write and neither is
/// guaranteed to follow the other.
class RaceDetector {
public:
  void reset();
  /// In program order. `buffer` is that of the GM operand. Throws `Fault`.
  void observe(const isa::Operation &operation, const Stamp &stamp, const std::byte *buffer);
  /// For an operation of another core, which follows the work `known` of this one. Throws `Fault`.
  void observeFromAnotherCore(const isa::Operation &operation, const Clock &known, const std::byte *buffer);

private:
  static constexpr int Gm = isa::MemoryCount; ///< A space like the memories, addressed as on the host.
  static constexpr size_t ShortHistory = 16;

  struct RegionAccess {
    int space;
    bool isWrite;
    isa::Region region;
    bool isAtIssue = false; ///< By the scalar unit, for an instruction of another pipe.
  };
  struct Record {
    isa::Region region;
    int64_t number;
    const isa::Instr *instr;
  };
  /// The reads, or the writes, of one pipe in one space; oldest first.
  struct History {
    std::vector<Record> records;
    size_t compactAt = ShortHistory;

    void add(const Record &record);
  };

  History &historyOf(int space, bool isWrite, int pipe) {
    return histories[(space * 2 + isWrite) * isa::PipeCount + pipe];
  }
  void collect(const isa::Operation &operation, const std::byte *buffer);
  void requireOrdered(const isa::Operation &operation, const Stamp &stamp, const std::byte *buffer,
                      bool isForeign);
  const Record *findConflict(const RegionAccess &access, const Clock &known, bool withWrite);

  std::array<History, (Gm + 1) * 2 * isa::PipeCount> histories;
  std::vector<RegionAccess> accesses; ///< Of the operation at hand.
};

} // namespace ptoc::sim
