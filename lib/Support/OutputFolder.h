#pragma once

#include "Support/FileUses.h"
#include "Support/Interrupts.h"

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

namespace ptoc {

/// A folder of generated files, which stay as they are until `commit`. A manifest in it lists those that ptoc
/// wrote; only they are ever replaced or removed. Failures are `FileAccess` errors.
class OutputFolder {
public:
  struct Kind {
    const char *manifestName;
    const char *description; ///< Completes "cannot write", before the path.
    /// Whatever a manifest says, nothing is removed whose name fails this test.
    bool (*mayHaveWritten)(std::string_view name);
    bool acceptsForeignFolder; ///< One that has files, but no manifest.
  };

  /// Each file that will be written or removed is added to `files`.
  OutputFolder(const std::string &path, const Kind &kind, FileUses &files);
  OutputFolder(const OutputFolder &) = delete;
  OutputFolder &operator=(const OutputFolder &) = delete;
  ~OutputFolder();

  /// `name` may start with a folder.
  void add(const std::string &name, std::string_view bytes);
  /// The file added last is there only while all the others are.
  void commit();

private:
  void readManifest();
  void removeOldFiles() const;
  template <class Action>
  void attempt(Action action) const;
  [[noreturn]] void fail(const std::string &reason, std::string fix = {}) const;

  std::filesystem::path path, staging;
  Kind kind;
  FileUses &files;
  bool exists = false;
  std::optional<TemporaryPath> stagingGuard;
  /// To put back if nothing is committed: make would take a later time to mean that the folder is up to date.
  std::optional<std::filesystem::file_time_type> oldTime;
  std::vector<std::string> oldNames, newNames;
  std::set<std::string> isOld;
};

} // namespace ptoc
