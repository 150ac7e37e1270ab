#pragma once

#include "IR/Graph.h"

namespace ptoc {

bool containsPrint(const Region &region);

/// The name of the kernel that `split-prints` gives the prints of `kernel`. No source can declare it.
std::string printingTwinName(const Function &kernel);
/// Null if `kernel` has none.
const Function *findPrintingTwin(const Program &program, const Function &kernel);
/// Those that users launch, in order: all but the printing twins.
std::vector<const Function *> launchableKernels(const Program &program);

} // namespace ptoc
