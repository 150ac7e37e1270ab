#pragma once

#include "Tools/Graphs/Dump/Records.h"

#include <string_view>

namespace ptoc::dump {

/// A record to a line, so that `grep` and `diff` work. Bytes that are not UTF-8 become U+FFFD.
std::string toJson(GraphFile file);
std::string toJson(ProgramFile file);

/// These check each key and each reference. They throw `InvalidGraph`, which names `path`.
GraphFile parseGraphFile(const std::string &path, std::string_view json);
ProgramFile parseProgramFile(const std::string &path, std::string_view json);

[[noreturn]] void refuseDump(const std::string &path, const std::string &reason);

} // namespace ptoc::dump
