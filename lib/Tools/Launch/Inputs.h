#pragma once

#include "Runtime/Module/Arguments.h"
#include "Tools/Launch/LaunchOptions.h"
#include "Tools/Launch/Tensor.h"

namespace ptoc::launch {

/// Indexed by parameter; a scalar has none.
using Tensors = std::vector<std::optional<Tensor>>;

/// Binds `arguments` from `--in`, `--arg` and `--random-inputs`, and gives the tensors that they point to.
/// Types and shapes are checked before any data is read. Outputs start as zeros. A tensor that is not
/// `needed` may be left out, and its memory stays untouched.
Tensors readInputs(const LaunchOptions &options, const std::vector<bool> &needed, Arguments &arguments);

} // namespace ptoc::launch
