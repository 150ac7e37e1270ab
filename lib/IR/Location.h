#pragma once

#include "Support/Error.h"

#include "llvm/ADT/StringRef.h"

namespace ptoc {

/// A place in source text. Its strings must live as long as the `Program`; see `Program::save`.
struct Location {
  llvm::StringRef file;
  uint32_t line = 0, column = 0; ///< From 1; the column counts characters.
  llvm::StringRef lineText;
  /// Inside an inlined helper: the helper's name and its call. Prelude code takes its caller's location.
  llvm::StringRef helper = {};
  const Location *caller = nullptr;
};

/// Empty for null.
SourcePoint pointOf(const Location *location);

/// A diagnostic at `location`, with a note for each inlined call that leads there.
Diagnostic diagnose(const Location *location, ErrorCode code, std::string message);

/// Takes warnings, and errors from a stage that can report several; a stage that cannot go on throws `Error`.
class Diagnostics {
public:
  /// Drops a repeat of the same message at the same place, as unrolling would cause.
  void report(Diagnostic diagnostic);
  void warn(Diagnostic diagnostic);

  bool hasErrors() const;
  const std::vector<Diagnostic> &all() const { return reported; }

private:
  std::vector<Diagnostic> reported;
};

} // namespace ptoc
