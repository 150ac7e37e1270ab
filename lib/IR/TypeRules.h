#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// Applies the rule in the table row of a well-formed `op`. It judges ranks, element types and the sizes that
/// are constant; that dynamic sizes agree is the business of `check` operations.
void verifyTypes(const Op &op);

/// Throws `InvalidGraph` at `op`.
[[noreturn]] void reject(const Op &op, const std::string &reason);

} // namespace ptoc
