#include "Support/Shell.h"

#include "Support/Error.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace ptoc {

std::string quotedForShell(const std::string &word) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain))
    return word;
  std::string quoted = "'";
  for (char c : word)
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

ShellResult runShell(const std::string &command) {
  FILE *pipe = ::popen(("exec </dev/null 2>&1\n" + command).c_str(), "re");
  if (!pipe)
    throw Error(ErrorCode::ToolFailed, std::string("cannot start /bin/sh: ") + std::strerror(errno));
  std::string output;
  for (int c = 0; (c = std::getc(pipe)) != EOF;)
    output += static_cast<char>(c);
  return {::pclose(pipe) == 0, std::move(output)};
}

} // namespace ptoc
