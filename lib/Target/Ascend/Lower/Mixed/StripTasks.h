#pragma once

#include "IR/Builder.h"
#include "Passes/Nest/Chain.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"

namespace ptoc::ascend {

struct StripContext {
  Function &kernel;
  const BufferCounts &counts;
  const isa::Machine &machine;
  TaskSwitches switches;
  Sym copies; ///< How many trips of the loops around could share waves.
};

/// Runs each product of `region` strip by strip with the work before and after it, as one task, where that is
/// estimated to be faster. The cube and vector cores then work at once, and temporaries stay in L2.
void formStripTasks(Region &region, const StripContext &context);
/// The same for an independent loop whose nests all form one chain: a task takes the strips of all its trips.
/// `inWaves` builds the loop for a launch in which that does not pay. Gives whether it built anything.
bool tryToFormStripsAcross(const Builder &builder, Op &loop, const StripContext &context,
                           llvm::function_ref<void(const Builder &)> inWaves);

} // namespace ptoc::ascend
