#pragma once

#include <string>

namespace ptoc {

/// A file of C or C++ that a back end has written.
struct SourceFile {
  std::string name; ///< Without a folder.
  std::string text;
};

} // namespace ptoc
