#pragma once

#include <string>

namespace ptoc {

/// `word` as the shell must be given it to take it for one word, unchanged.
std::string quotedForShell(const std::string &word);

struct ShellResult {
  bool succeeded;
  std::string output; ///< Standard output and standard error.
};

/// Runs `command` in /bin/sh, with no input. Throws `ToolFailed` if there can be no shell.
ShellResult runShell(const std::string &command);

} // namespace ptoc
