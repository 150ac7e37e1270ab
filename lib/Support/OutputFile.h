#pragma once

#include "Support/Interrupts.h"

#include <optional>
#include <string>
#include <string_view>

namespace ptoc {

/// A file that is written whole or not at all: `path` is untouched until `commit`, and keeps its permissions.
/// `-` is standard output; it, devices and pipes are written in place. Failures are `FileAccess` errors.
class OutputFile {
public:
  explicit OutputFile(std::string path, bool isExecutable = false);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();
  bool isStream() const { return destination.empty(); }

private:
  void writeAll(std::string_view bytes);
  [[noreturn]] void fail(int errorNumber) const;

  std::string path;
  std::string destination;                ///< `path` with its links followed; empty for a stream.
  std::optional<TemporaryPath> temporary; ///< Beside `destination`, until `commit`.
  std::string held;                       ///< What a stream gets at `commit`.
  int descriptor = -1;
};

bool isStandardOutput(std::string_view path);
/// Such a name may lead to a regular file, which a shell has open and which must not be replaced.
bool namesDescriptor(std::string_view path);
void writeWholeFile(const std::string &path, std::string_view bytes, bool isExecutable = false);

} // namespace ptoc
