#pragma once

#include "Runtime/Module/Signature.h"
#include "ptocrt.h"

namespace ptoc::capi {

DLDataType toDLPack(DType dtype);

/// Refuses a tensor of another element type than the parameter's.
std::span<const int64_t> shapeOf(const DLTensor &tensor, const ParameterInfo &parameter);
/// Refuses a tensor that kernels cannot use where it lies. Its size must be known not to overflow.
std::byte *dataOf(const DLTensor &tensor, const ParameterInfo &parameter);

} // namespace ptoc::capi
