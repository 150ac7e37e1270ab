#pragma once

// Between numbers and their codes, one in each `u8`, by operations that every vector unit has.

#include "Passes/Tensor/Codes/Formula.h"

namespace ptoc::codes {

/// The type in which a coded type computes.
constexpr DType decodedType(DType dtype) { return isFloat(dtype) ? DType::F32 : DType::I16; }

/// Gives `decodedType(dtype)`.
Formula decode(Formula codes, DType dtype);
/// The codes of a `cast` of `x`, which has a type that is not coded.
Formula encode(Formula x, DType dtype, Rounding mode, bool saturate = false);

} // namespace ptoc::codes
