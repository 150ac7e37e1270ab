#pragma once

#include "Tools/Launch/Tensor.h"

namespace ptoc::launch {

/// An element passes if |got - want| <= atol + rtol * |want|. The defaults depend on the element type.
struct Tolerance {
  std::optional<double> rtol, atol;
};

/// None if they agree; else how many elements differ, the worst one, and the box that holds them.
std::optional<std::string> describeDifference(const Tensor &got, const Values &want, Tolerance tolerance);

/// Such as "only zeros", if many a wrong kernel would give this tensor too.
std::optional<std::string> describeEmptiness(const Tensor &tensor);

} // namespace ptoc::launch
