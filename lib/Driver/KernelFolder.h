#pragma once

#include "Support/SourceFile.h"

#include <filesystem>
#include <optional>
#include <vector>

namespace ptoc {

/// A folder of kernel sources, which is untouched until `commit`. A manifest in it lists the files that ptoc
/// wrote; only those are ever replaced or removed. Failures are `FileAccess` errors.
class KernelFolder {
public:
  /// Refuses a path that holds anything but such a folder or an empty one.
  KernelFolder(std::filesystem::path path, const std::vector<SourceFile> &sources);
  KernelFolder(const KernelFolder &) = delete;
  KernelFolder &operator=(const KernelFolder &) = delete;

  /// Every file that `commit` replaces or removes.
  std::vector<std::filesystem::path> replacedFiles() const;
  void commit();

private:
  struct Staging {
    std::filesystem::path path;
    /// Of the folder around `path`, to put back: make would take a later time to mean that it is up to date.
    std::optional<std::filesystem::file_time_type> oldTime;
    ~Staging();
  };

  void inspectExisting();
  void stage(const std::vector<SourceFile> &sources);
  [[noreturn]] void fail(const std::string &reason, std::string fix = {}) const;

  std::filesystem::path path;
  bool exists = false;
  std::vector<std::string> oldNames, newNames;
  Staging staging;
};

} // namespace ptoc
