#pragma once

// What follows the product in a matmul nest, as vector work.

#include "IR/Builder.h"

namespace ptoc {

/// A vector nest, in no region, with what follows the product in `nest`. `makeProduct` builds what stands for
/// that.
Op *epilogueOf(const Builder &builder, const Op &nest,
               llvm::function_ref<Value *(const Builder &)> makeProduct);

/// The axes of a matmul nest that a vector nest would have, as that has none of extent 1.
llvm::SmallVector<int> longAxesOf(const Op &nest);

bool mayHaveNoDepth(const Op &nest);
/// The vector nest, in no region, that does the work of a matmul nest whose depth is 0.
Op *emptyProductOf(const Builder &builder, const Op &nest);
/// Puts each product in `region` that may have no depth under a branch, with that vector nest as its other
/// arm.
void separateEmptyProducts(Function &kernel, Region &region);

} // namespace ptoc
