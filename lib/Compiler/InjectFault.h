#pragma once

#include "Compiler/Options.h"

namespace ptoc {

/// Carries out `--inject-fault` on a graph that the passes have finished with. Throws `BadUsage` if there is
/// nothing to break.
void injectFault(Program &program, const CompileOptions &options);

/// The fault that the module must carry, because it is injected at the launch.
std::optional<InjectedFault> faultOfRuntime(const CompileOptions &options);

} // namespace ptoc
