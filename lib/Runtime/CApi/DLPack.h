#pragma once

#include "Runtime/CApi/Placement.h"
#include "Runtime/Module/Arguments.h"
#include "ptocrt.h"

namespace ptoc::capi {

DLDataType toDLPack(DType dtype);

/// Gives the parameter `index` the tensor's shape, in elements. Refuses a tensor of another element type,
/// unless it has the bytes of a coded one.
void takeShape(const DLTensor &tensor, size_t index, Arguments &arguments);
/// Refuses a tensor that no layout could use where it lies. `bound` has its checked shape. Null data are let
/// through.
Placement placementOf(const DLTensor &tensor, const ParameterInfo &parameter, const TensorArgument &bound);

} // namespace ptoc::capi
