#pragma once

#include "Passes/Nest/Chain.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"

namespace ptoc::ascend {

/// Runs each product of `region` strip by strip with the work before and after it, as one task, where that is
/// estimated to be faster. The cube and vector cores then work at once, and temporaries stay in L2.
void formStripTasks(Function &kernel, Region &region, const BufferCounts &counts, const isa::Machine &machine,
                    TaskSwitches switches);

} // namespace ptoc::ascend
