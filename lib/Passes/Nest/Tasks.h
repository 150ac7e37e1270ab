#pragma once

// What the passes that turn the trips of a loop into tasks share.

#include "IR/Cloner.h"

namespace ptoc {

/// The loop with only its checks, to run ahead in the control program; none if they need its results.
std::optional<Region> checksOf(Function &kernel, Op &loop);

/// `loop`, and the independent loops that are all that it holds beside scalars: one grid spans them.
std::vector<Op *> gridLoopsOf(Op &loop);
Syms tripCountsOf(llvm::ArrayRef<Op *> loops);

/// A copy of `loop` without its checks, which enters each of `loops` for the one trip at its `position`.
Region cloneTrip(Function &kernel, Op &loop, llvm::ArrayRef<Op *> loops, llvm::ArrayRef<Sym> position);

/// Touches each buffer from outside that `loop` uses: the whole of it, or the range that the trips write.
void buildTaskFootprints(const Builder &builder, Op &loop);

/// Builds a grid that does the work of `loop`, without its checks. The loop's temporaries must have bounds.
void buildTask(const Builder &builder, Op &loop, Core core);

} // namespace ptoc
