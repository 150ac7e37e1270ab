#pragma once

#include "IR/Builder.h"

namespace ptoc::codes {

/// Gives the `u8` codes of a value of a coded type.
using CodesOf = llvm::function_ref<Value *(const Value *)>;

/// A `matmul` or `scaled_matmul` of coded types, as a `matmul` of `bf16` or `i8`, which hold them exactly.
Value *multiplyDecoded(const Builder &builder, const Op &product, CodesOf codesOf);

/// The `permute` that gives all of its operand as `x`, or null. A matrix unit transposes for nothing, so
/// what is done to an operand is best done before that.
const Op *transposeGiving(const Value *x);

} // namespace ptoc::codes
