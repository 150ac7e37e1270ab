#include "Driver/DependencyFile.h"

#include "Support/Error.h"

namespace ptoc {
namespace {

std::string escapedForMake(const std::string &path, bool isTarget) {
  if (path.find_first_of("\n\r\t;=") != std::string::npos || path.ends_with('\\'))
    throw Error(ErrorCode::FileAccess, "a Makefile rule cannot name the file '" + path + "'");
  const std::string_view special = isTarget ? " #:*?[%" : " #:*?[|";
  std::string escaped;
  size_t backslashes = 0;
  for (char c : path) {
    if (special.find(c) != std::string_view::npos)
      escaped.append(backslashes + 1, '\\');
    else if (c == '$')
      escaped += '$';
    escaped += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return escaped;
}

} // namespace

std::string dependencyRules(const std::string &output, const std::vector<std::string> &inputs, bool phony) {
  std::string rules = escapedForMake(output, true) + ":";
  for (const std::string &input : inputs)
    rules += " " + escapedForMake(input, false);
  rules += "\n";
  for (size_t i = 1; phony && i < inputs.size(); ++i)
    rules += escapedForMake(inputs[i], true) + ":\n";
  return rules;
}

} // namespace ptoc
