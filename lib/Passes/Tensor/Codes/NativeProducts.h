#pragma once

// Products of coded types, for a target that `multipliesNarrowFloats`.

#include "Passes/Tensor/Codes/Products.h"

namespace ptoc::codes {

/// When such a target can take `product` as it is. A scaled one must fill its pairs of scales.
Sym isNative(const Op &product);

/// `product` as a `matmul` of its own codes, with the scales of IR/Scales.h. `pairsOf` gives the bytes of a
/// four-bit value that has them, and otherwise null.
Value *multiplyNatively(const Builder &builder, const Op &product, CodesOf codesOf, CodesOf pairsOf);

} // namespace ptoc::codes
