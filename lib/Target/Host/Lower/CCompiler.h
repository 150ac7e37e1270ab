#pragma once

#include "Target/Host/Lower/Sources.h"

#include <future>
#include <map>
#include <mutex>

namespace ptoc {
class TemporaryFolder;
}

namespace ptoc::host {

std::vector<std::string> compilerFlags(const CpuLevel &cpu);

/// Runs `$CC`, or else `cc`. Several threads may use one. A text that it meets twice is compiled once, as the
/// routines for products are the same in all layouts of a module.
class CCompiler {
public:
  explicit CCompiler(const CpuLevel &cpu) : cpu(cpu) {}

  /// Gives the bytes. Throws `ToolFailed`.
  std::string buildSharedObject(const Sources &sources);

private:
  std::vector<std::string> commandFor(const std::vector<std::string> &files) const;
  /// Gives the paths of the object files.
  std::vector<std::string> compileApart(const std::vector<SourceFile> &units, const TemporaryFolder &folder);

  const CpuLevel &cpu;
  std::mutex mutex;
  std::map<std::string, std::shared_future<std::string>> objects; ///< By the text of the unit.
};

} // namespace ptoc::host
