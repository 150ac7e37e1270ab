#pragma once

#include "Tools/Graphs/Dump/Records.h"

namespace ptoc::dump {

/// Refuses the file at `path` unless each id in it can be used as a position.
void validate(const std::string &path, const GraphFile &file);
void validate(const std::string &path, const ProgramFile &file);

} // namespace ptoc::dump
