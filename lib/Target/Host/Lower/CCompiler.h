#pragma once

#include "Target/Host/Lower/Sources.h"

namespace ptoc::host {

std::vector<std::string> compilerFlags(const CpuLevel &cpu);

/// Runs `$CC`, or else `cc`, and returns the bytes of a shared object. Throws `ToolFailed`.
std::string buildSharedObject(const Sources &sources, const CpuLevel &cpu);

} // namespace ptoc::host
