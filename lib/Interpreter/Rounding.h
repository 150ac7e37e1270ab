#pragma once

#include "IR/Attributes.h"

namespace ptoc::reference {

double roundToWhole(double x, Rounding mode);
/// The value of the float type `dtype` that `x` rounds to, with IEEE 754's overflow and subnormals.
double roundToFloatType(double x, DType dtype, Rounding mode = Rounding::TiesToEven);
double roundToFloatType(int64_t x, DType dtype, Rounding mode);

/// A whole number, an infinity or NaN as a value of the integer type `dtype`.
int64_t toIntegerType(double whole, DType dtype, bool saturate);
int64_t toIntegerType(int64_t x, DType dtype, bool saturate);

} // namespace ptoc::reference
