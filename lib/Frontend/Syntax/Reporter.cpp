#include "Frontend/Syntax/Reporter.h"

#include "Frontend/Syntax/Limits.h"

#include <algorithm>

namespace ptoc::frontend {

void Reporter::report(Diagnostic diagnostic) {
  const SourcePoint where = diagnostic.where;
  const bool isRepeat =
      where.line && std::ranges::any_of(places, [&](const SourcePoint &place) {
        return place.line == where.line && place.column == where.column && place.file == where.file;
      });
  const bool isFatal = diagnostic.code == ErrorCode::LimitExceeded;
  if (isRepeat && !isFatal)
    return;
  places.push_back(where);
  const bool isLast = places.size() == MaxReportedErrors;
  if (isLast)
    diagnostic.notes.push_back({{}, "stopping after " + std::to_string(MaxReportedErrors) + " errors"});
  diagnostics.report(std::move(diagnostic));
  if (isFatal || isLast)
    throw Abandoned{};
}

} // namespace ptoc::frontend
