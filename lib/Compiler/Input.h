#pragma once

#include <cstdint>
#include <string>

namespace ptoc {

/// The file named on the command line. Its contents decide its kind, not its name.
struct Input {
  enum class Kind : uint8_t { Source, Graph, Module };

  std::string name; ///< For messages.
  std::string bytes;
  Kind kind;
};

/// `bytes` that are in memory already. Includes are looked for beside `name`.
Input inputOf(std::string name, std::string bytes);

/// `path` may be a pipe, or `-` for standard input.
Input readInput(const std::string &path);

} // namespace ptoc
