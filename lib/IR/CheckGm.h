#pragma once

// Proofs about temporaries in GM, which share no logic with `reuse-gm` and `insert-frees`. The runtime keeps
// different live buffers apart, so two tensors can overlap only in the ways that these rule out.

#include "IR/Graph.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {

/// Proves of an Execute Graph that, on every path, no temporary is used or freed after its `free`, and that
/// no call has a buffer that it writes twice among its arguments, or one without a footprint. Also refuses a
/// footprint that is sure to leave its temporary. Throws `InvalidGraph`.
void checkGmLifetimes(const Function &kernel);

/// Remembers which tensor each operand means, to judge a pass that lets several share one buffer.
class GmSharingCheck {
public:
  explicit GmSharingCheck(const Function &kernel);

  /// Proves that the tensors of each buffer fit it, and are never live together. Throws `CompilerBug`.
  void verify() const;

private:
  struct Tensor {
    const Op *alloc;
    Sym bytes;
    size_t loopDepth;
  };
  struct Tenancy;

  void remember(const Region &region, size_t loopDepth);

  const Function &kernel;
  std::vector<Tensor> tensors;
  llvm::DenseMap<const Value *, int> numbers;                  ///< Into `tensors`.
  llvm::DenseMap<const Op *, llvm::SmallVector<int, 4>> meant; ///< By operand; -1 for a parameter.
};

} // namespace ptoc
