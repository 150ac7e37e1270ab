#pragma once

#include "Runtime/Module/Module.h"

namespace ptoc {

/// The bytes of a self-contained binary: `stub`, which is the program ptoc-launcher, and then the module.
std::string makeLaunchable(std::string_view stub, const Module &module);
/// The module inside the binary at `path`.
Module loadLaunchable(const std::string &path);

} // namespace ptoc
