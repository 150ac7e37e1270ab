#pragma once

#include "IR/Location.h"

namespace ptoc::frontend {

/// Thrown to leave a statement whose fault has been reported already.
struct AlreadyReported {};
/// Thrown when there is no point in going on: a limit was passed, or there are too many errors.
struct Abandoned {};

/// Passes on the first error at each place, so that a line that is inlined or unrolled is blamed once.
class Reporter {
public:
  explicit Reporter(Diagnostics &diagnostics) : diagnostics(diagnostics) {}

  /// May throw `Abandoned`.
  void report(Diagnostic diagnostic);
  bool hasErrors() const { return !places.empty(); }

private:
  Diagnostics &diagnostics;
  std::vector<SourcePoint> places;
};

} // namespace ptoc::frontend
