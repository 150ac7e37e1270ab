#pragma once

#include "Passes/Pass.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace ptoc {

/// Thrown in place of errors that have been delivered already.
struct AlreadyReported : std::exception {
  explicit AlreadyReported(int status = 1) : status(status) {}
  int status;
};

/// What the compiler knows of its caller: where diagnostics go, and what to blame if it fails in a way that
/// it should not. The compiler itself prints nothing.
class Context {
public:
  virtual ~Context() = default;

  /// Delivers whatever `work` reports or throws, and gives the exit status that goes with it.
  int run(llvm::function_ref<void()> work);

  /// Names what runs from now on, such as "the pass 'tile'".
  void begin(std::string activity);
  /// Text that ptoc did not make need not be sound, so from now on an internal failure is its fault.
  void distrustGraph(std::string file);

  /// Delivers the diagnostics that are new since the last call, and throws `AlreadyReported` if one is an
  /// error.
  void flushDiagnostics();
  /// For a pass that the options name. `when` is "before" or "after".
  virtual void showGraph(llvm::StringRef /*when*/, const Pass &, const Program &) {}

  Diagnostics diagnostics;
  bool warningsAreErrors = false;

protected:
  virtual void deliver(const Diagnostic &diagnostic) = 0;
  /// Comes whenever `internalFailure` would say something new.
  virtual void noteNewBlame() {}
  Diagnostic internalFailure(Diagnostic cause) const;

private:
  /// Whether one was an error.
  bool deliverNewDiagnostics();
  int fail(const Diagnostic &diagnostic);

  std::string activity = "the driver", distrustedFile;
  size_t delivered = 0;
};

/// Keeps the diagnostics for its owner to read.
class CollectingContext final : public Context {
public:
  std::vector<Diagnostic> collected;

private:
  void deliver(const Diagnostic &diagnostic) override { collected.push_back(diagnostic); }
};

} // namespace ptoc
