#pragma once

#include "Runtime/Module/Module.h"

namespace ptoc {

/// The bytes of a self-contained binary: `stub`, which is the program ptoc-launcher, with the module
/// as one more section. That section is loaded like code, so no tool that strips a program removes it.
std::string makeLaunchable(std::string_view stub, const Module &module);
/// The module inside the binary at `path`.
Module loadLaunchable(const std::string &path);

} // namespace ptoc
