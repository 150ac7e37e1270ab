#pragma once

#include "IR/Location.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <ostream>

namespace ptoc {

/// Thrown in place of errors that have been printed already.
struct AlreadyReported : std::exception {
  explicit AlreadyReported(int status = 1) : status(status) {}
  int status;
};

/// One invocation of ptoc: where its messages go, and what to blame if it fails in a way that it should not.
class Session {
public:
  /// `commandLine` is how to repeat the invocation.
  Session(std::ostream &log, bool colour, std::vector<std::string> commandLine);

  /// Gives the exit status of `command`, and prints whatever it throws.
  int run(llvm::function_ref<void()> command);
  /// Makes a crash of this process print what a stray exception would, and exit with the same status.
  void reportCrashes();

  /// Names what runs from now on, such as "the pass 'tile'".
  void begin(std::string activity);
  /// Text that ptoc did not make need not be sound, so from now on an internal failure is its fault.
  void distrustGraph(std::string file);

  /// Prints the diagnostics that are new since the last call, and throws `AlreadyReported` if one is an
  /// error.
  void flushDiagnostics();
  std::ostream &log() const { return stream; }

  Diagnostics diagnostics;
  bool warningsAreErrors = false;

private:
  /// Whether it printed an error.
  bool printNewDiagnostics();
  int fail(const Diagnostic &diagnostic);
  Diagnostic internalFailure(Diagnostic cause) const;

  std::ostream &stream;
  bool colour;
  std::vector<std::string> commandLine;
  std::string activity, distrustedFile;
  size_t printed = 0;
  std::string crashReport; ///< Ready in advance, since a signal handler cannot allocate.
  int crashStatus = 0;
};

} // namespace ptoc
