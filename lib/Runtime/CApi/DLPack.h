#pragma once

#include "Runtime/CApi/Placement.h"
#include "Runtime/Module/Arguments.h"
#include "ptocrt.h"

namespace ptoc::capi {

DLDataType toDLPack(DType dtype);

/// Refuses a tensor of another element type than the parameter's.
std::span<const int64_t> shapeOf(const DLTensor &tensor, const ParameterInfo &parameter);
/// Refuses a tensor that no layout could use where it lies. `bound` has its checked shape. Null data are let
/// through.
Placement placementOf(const DLTensor &tensor, const ParameterInfo &parameter, const TensorArgument &bound);

} // namespace ptoc::capi
