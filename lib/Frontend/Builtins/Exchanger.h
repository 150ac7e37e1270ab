#pragma once

#include "Frontend/Semantics/Emitter.h"
#include "IR/World.h"

namespace ptoc::frontend {

/// The part of its source that each rank is sent, in elements: `count` of them from `offset + step * rank`,
/// but none from `stop` on. With `counts`, it is `counts[rank] * step`, right after those of the rank before.
struct Portions {
  Sym offset = 0, step = 0, count = 0, stop;
  Value *counts = nullptr;
};

/// Builds the exchanges of one collective. All the tensors that it takes and gives are wholly valid.
class Exchanger {
public:
  /// The ranks must agree on all that `description` says.
  Exchanger(Emitter &emitter, Message description)
      : world(declareWorld(emitter.control().function())), emitter(emitter),
        description(std::move(description)) {}

  /// What the ranks send here, end to end in their order, as a tensor of `shape`.
  Value *exchange(Value *x, Portions portions, llvm::ArrayRef<Sym> shape) const;
  /// Each rank's `x`, along a new first axis.
  Value *stack(Value *x) const;
  /// Joins the ranks' `part`s, of which this one starts at `first`, to a vector of `length` elements. Unless
  /// `isPartial`, this rank has them all already.
  Value *join(Value *part, Sym first, Sym length, Sym isPartial) const;
  /// The total of each of these sizes over all ranks.
  Syms totals(llvm::ArrayRef<Sym> sizes) const;

  /// Whether it is plainly the same on every rank.
  bool isShared(Sym scalar) const;

  const World world;
  Sym isNeeded = 1; ///< If not, nothing is sent. It follows from the description.

private:
  Value *bufferWith(Value *x) const;
  void emit(Value *source, Value *target, const Portions &portions, Sym condition) const;

  Emitter &emitter;
  Message description;
};

} // namespace ptoc::frontend
