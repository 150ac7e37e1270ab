#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptoc {

/// The file named on the command line. Its contents decide its kind, not its name.
struct Input {
  enum class Kind : uint8_t { Source, Graph, Module };

  std::string name; ///< For messages.
  std::string bytes;
  Kind kind;
};

/// `path` may be a pipe, or `-` for standard input.
Input readInput(const std::string &path);

/// Throws `BadUsage` if writing `output` would replace one of `inputs`, under any name.
void requireNotAnInput(const std::string &output, const std::vector<std::string> &inputs);

} // namespace ptoc
