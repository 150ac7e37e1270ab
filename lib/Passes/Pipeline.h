#pragma once

#include "Passes/TargetModel.h"

namespace ptoc {

/// Every pass for `target`, in order. The passes refer to `target`, which must outlive them.
/// `--no-gm-reuse` is the same as leaving out "reuse-gm".
Pipeline standardPipeline(const TargetModel &target);

} // namespace ptoc
