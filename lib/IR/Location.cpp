#include "IR/Location.h"

#include <algorithm>

namespace ptoc {

SourcePoint pointOf(const Location *location) {
  if (!location)
    return {};
  constexpr size_t LongestShownLine = 1000;
  const llvm::StringRef text = location->lineText.size() > LongestShownLine ? "" : location->lineText;
  return {location->file.str(), location->line, location->column, text.str()};
}

Diagnostic diagnose(const Location *location, ErrorCode code, std::string message) {
  Diagnostic diagnostic{code, std::move(message), pointOf(location)};
  for (; location && location->caller; location = location->caller)
    diagnostic.notes.push_back(
        {pointOf(location->caller), "in '" + location->helper.str() + "', called here"});
  return diagnostic;
}

void Diagnostics::report(Diagnostic diagnostic) {
  const auto repeats = [&](const Diagnostic &earlier) {
    return earlier.where.line == diagnostic.where.line && earlier.where.column == diagnostic.where.column &&
           earlier.where.file == diagnostic.where.file && earlier.message == diagnostic.message;
  };
  if (std::ranges::none_of(reported, repeats))
    reported.push_back(std::move(diagnostic));
}

void Diagnostics::warn(Diagnostic diagnostic) {
  diagnostic.isWarning = true;
  report(std::move(diagnostic));
}

bool Diagnostics::hasErrors() const { return !std::ranges::all_of(reported, &Diagnostic::isWarning); }

} // namespace ptoc
