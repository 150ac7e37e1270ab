#pragma once

#include "IR/Graph.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {

/// Decides which values of a kernel are computed where they are used, and which are stored first.
class Laziness {
public:
  /// No lazy value takes more than `largestTree` operations.
  Laziness(const Function &kernel, size_t largestTree);

  bool isStored(const Value *value) const { return infos[value->id].stored; }
  /// Whether the value is only a rearrangement of something in memory.
  bool isView(const Value *value) const { return infos[value->id].isView; }
  /// Whether a buffer that the value reads may change between its definition and `user`.
  bool isStale(const Value *value, const Op &user) const;

private:
  struct Info {
    unsigned uses = 0, loopDepth = 0;
    bool isRepeated = false; ///< Stretched, or used in a loop that it is not in.
    bool isUsedInLoop = false;
    bool stored = false, isView = false, isExpensive = false;
    size_t treeSize = 0, arithmetic = 0;
    llvm::SmallVector<const Value *, 2> buffers; ///< Those that may change.
  };

  void survey(const Region &region, std::vector<const Op *> &loops);
  void decide(const Op &op, size_t largestTree);

  std::vector<Info> infos;
  llvm::DenseMap<const Op *, size_t> times;
  /// A write in a loop also counts at the loop's start, as it precedes the next trip.
  llvm::DenseMap<const Value *, std::vector<size_t>> writeTimes;
};

} // namespace ptoc
