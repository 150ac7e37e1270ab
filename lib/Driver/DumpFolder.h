#pragma once

#include "Support/Interrupts.h"

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

namespace ptoc {

/// The folder of `--dump-graphs`, whose files stay as they are until `commit`. A manifest in it lists those
/// that ptoc wrote; only they are ever replaced or removed. Failures are `FileAccess` errors.
class DumpFolder {
public:
  explicit DumpFolder(std::filesystem::path path);
  DumpFolder(const DumpFolder &) = delete;
  DumpFolder &operator=(const DumpFolder &) = delete;
  ~DumpFolder();

  /// `name` may start with a folder.
  void add(const std::string &name, std::string_view bytes);
  /// The file added last comes last.
  void commit();

private:
  template <class Action>
  void attempt(Action action) const;
  [[noreturn]] void fail(const std::string &reason, std::string fix = {}) const;

  std::filesystem::path path, staging;
  std::optional<TemporaryPath> stagingGuard;
  bool isNew = false;
  std::set<std::string> oldNames;
  std::vector<std::string> newNames;
};

} // namespace ptoc
