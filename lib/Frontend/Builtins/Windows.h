#pragma once

#include "Frontend/Semantics/Emitter.h"

namespace ptoc::frontend {

/// Where an access starts on each axis of a tensor.
struct Window {
  Syms offsets;
  llvm::SmallVector<int, 4> indexed = {}; ///< The axes that an integer index picks one element of.
  Sym isExempt = 0;                       ///< The access is empty, so its offsets need not be inside.
};

/// Checks the offsets against `x`, and gives how much of `wanted` is valid there.
Syms clipToTensor(Emitter &emitter, const Value *x, const Window &window, llvm::ArrayRef<Sym> wanted);
/// The window of `x` that has `shape`, valid no further than `wanted`.
Value *viewWindow(Emitter &emitter, Value *x, const Window &window, llvm::ArrayRef<Sym> shape,
                  llvm::ArrayRef<Sym> wanted);

} // namespace ptoc::frontend
