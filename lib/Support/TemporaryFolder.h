#pragma once

#include "Support/Interrupts.h"

#include <filesystem>
#include <string>

namespace ptoc {

/// A private folder under TMPDIR for a compiler's files, removed with all that it holds.
/// Failures are `FileAccess` errors.
class TemporaryFolder {
public:
  TemporaryFolder();

  std::string path(std::string_view name) const { return std::filesystem::path(root.str()) / name; }
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;

private:
  TemporaryPath root;
};

} // namespace ptoc
