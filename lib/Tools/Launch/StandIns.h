#pragma once

// A file may lack a name for a parameter's type, and then holds another in its place.

#include "Tools/Launch/TensorSet.h"

namespace ptoc::launch {

/// The shape of the tensor of `dtype` that `source` is or stands for, if it can.
std::optional<std::vector<int64_t>> shapeAs(DType dtype, const TensorSource &source);
/// That tensor. None if `source` has a number that `dtype` lacks.
std::optional<Tensor> readAs(DType dtype, const TensorSource &source, const std::string &name);
/// The numbers of `source`. Where it holds codes, they are those of `dtype`.
std::unique_ptr<Values> readValuesFor(DType dtype, const TensorSource &source, const std::string &name);

} // namespace ptoc::launch
