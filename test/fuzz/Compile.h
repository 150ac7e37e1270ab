#pragma once

#include "Compiler/Input.h"

namespace ptoc::fuzz {

/// Does what the driver does with `input`, short of running a C compiler or writing a file.
void compile(const Input &input);

} // namespace ptoc::fuzz
