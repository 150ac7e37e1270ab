#pragma once

#include "Tools/Launch/Tensor.h"

namespace ptoc::launch {

double defaultRtol(DType dtype);

/// The size of the ordinary values among the first `count`, which the default `atol` follows: a sum that
/// cancels is only as exact as its terms. It is their mean magnitude, without those that stand far apart from
/// the rest, as a mask of -1e9 does.
double ordinaryMagnitude(const Values &values, int64_t count);

} // namespace ptoc::launch
