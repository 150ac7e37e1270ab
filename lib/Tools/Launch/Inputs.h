#pragma once

#include "Tools/Launch/FileOption.h"
#include "Tools/Launch/LaunchOptions.h"

namespace ptoc::launch {

/// Indexed by parameter; a scalar has none.
using Tensors = std::vector<std::optional<Tensor>>;

/// Binds `arguments` from the `sources` of `--in`, `--arg` and `--random-inputs`, and gives the tensors that
/// they point to. Types and shapes are checked before any data is read. Outputs start as zeros. A tensor that
/// is not `needed` may be left out, and its memory stays untouched.
Tensors readInputs(const LaunchOptions &options, const TensorSources &sources,
                   const std::vector<bool> &needed, Arguments &arguments);

/// Whether `--random-inputs` leaves this input as zeros, because other values might be out of range.
bool staysZero(const ParameterInfo &parameter);

} // namespace ptoc::launch
