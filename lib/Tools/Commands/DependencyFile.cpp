#include "Tools/Commands/DependencyFile.h"

#include "Support/Error.h"

#include "llvm/ADT/StringExtras.h"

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

std::string dependencyRules(const DependencyOptions &options, const std::string &output,
                            const std::string &source, llvm::ArrayRef<std::string> included) {
  std::vector<std::string> targets = options.targets;
  for (const std::string &target : options.quotedTargets)
    targets.push_back(escapedForMake(target, true));
  std::string rules = (targets.empty() ? escapedForMake(output, true) : llvm::join(targets, " ")) + ":";
  if (!source.empty())
    rules += " " + escapedForMake(source, false);
  for (const std::string &file : included)
    rules += " " + escapedForMake(file, false);
  rules += "\n";
  if (options.phony)
    for (const std::string &file : included)
      rules += escapedForMake(file, true) + ":\n";
  return rules;
}

} // namespace ptoc
