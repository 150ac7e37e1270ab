#pragma once

#include "IR/Graph.h"

#include <memory>
#include <string>
#include <vector>

namespace ptoc {

struct FrontendOptions {
  std::vector<std::string> defines;     ///< Each is `NAME=EXPRESSION`, as given to `-D`.
  std::vector<std::string> includeDirs; ///< Searched in order, after the folder of the including file.
};

/// The Tensor Graph of every kernel in `text`, the contents of `path`, or null if errors were reported.
/// `filesRead` gets that file, then each one that it includes.
std::unique_ptr<Program> compileText(const std::string &path, std::string_view text,
                                     const FrontendOptions &options, Diagnostics &diagnostics,
                                     std::vector<std::string> *filesRead = nullptr);

} // namespace ptoc
