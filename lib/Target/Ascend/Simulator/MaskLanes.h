#pragma once

#include "Target/Ascend/Simulator/PoisonFlow.h"

#include <map>

namespace ptoc::sim {

/// A byte of a mask has one mark for its eight lanes, which is clean unless they are all poison. This holds
/// the marks of the lanes where only some are, from the comparison to a select that reads the mask in place.
class MaskLanes {
public:
  void reset() { byAddress.clear(); }
  /// Something overwrites these bytes of UB.
  void forget(const isa::Region &region);
  /// For a comparison that reads poison.
  void record(const isa::Operation &compare, const OperandMarks &marks);

  bool hasAnyFor(const isa::Operation &select) const;
  /// Poisons the elements of `result` whose lane is poison.
  void apply(const isa::Operation &select, std::vector<Mark> &result) const;

private:
  static constexpr int64_t LanesPerByte = 8;

  std::map<int64_t, std::array<Mark, LanesPerByte>> byAddress;
};

} // namespace ptoc::sim
