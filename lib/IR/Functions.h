#pragma once

#include "IR/OpTable.h"

#include <optional>

namespace ptoc {

/// What a function of one float means, for constants and for the reference. None for any other operation.
std::optional<double> evaluateFunction(OpKind kind, double x);

} // namespace ptoc
