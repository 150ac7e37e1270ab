#pragma once

// The parts of the `expand` pass. Each builds the equal of `op` from simpler operations.

#include "IR/Builder.h"

namespace ptoc {

Value *expandArgReduce(const Builder &builder, const Op &op);
Value *expandArgsort(const Builder &builder, const Op &op);

/// A temporary that holds `x`, stretched to `like`.
Value *bufferHolding(const Builder &builder, Value *x, const Type &like);
/// The contents of `buffer`, with the valid extents of `like`.
Value *readAs(const Builder &builder, Value *buffer, const Type &like);

/// The result of a `reduce` over nothing.
Sym identityOf(llvm::StringRef kind, DType dtype);

} // namespace ptoc
