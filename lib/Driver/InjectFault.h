#pragma once

#include "Driver/Options.h"

namespace ptoc {

/// Carries out `--inject-fault` on a graph that the passes have finished with. Throws `BadUsage` if there is
/// nothing to break.
void injectFault(Program &program, const CompileOptions &options);

/// The fault that the module must carry, because its component is part of the runtime.
std::optional<InjectedFault> faultOfRuntime(const CompileOptions &options);

} // namespace ptoc
