#pragma once

#include "IR/Graph.h"
#include "Tools/Graphs/Dump/Records.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc::dump {

/// The temporaries of an Execute Graph while each has GM of its own, to be compared with where they end up.
class Temporaries {
public:
  explicit Temporaries(const ptoc::Function &kernel);

  /// Call this once the passes are done with the kernel.
  Workspace describe() const;

private:
  /// Reuse puts another buffer in the place of an operand, so one such place tells a temporary's home.
  struct Use {
    const Op *op;
    size_t operand;
  };

  void scan(const Region &region, bool isInLoop);
  void bind(const Op &op);
  Size sizeOf(const Value &buffer) const;

  std::vector<Temporary> temporaries;
  std::vector<Use> firstUses;
  llvm::DenseMap<const SymNode *, int64_t> samples;
  int64_t calls = 0;
};

} // namespace ptoc::dump
