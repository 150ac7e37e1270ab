#pragma once

#include "Compiler/Context.h"
#include "Support/FileUses.h"

#include <ostream>

namespace ptoc {

/// One invocation of ptoc. It prints what the compiler reports, and knows the files that are in use.
class Session final : public Context {
public:
  /// `commandLine` is how to repeat the invocation.
  Session(std::ostream &log, bool colour, std::vector<std::string> commandLine);

  /// Makes a crash of this process print what a stray exception would, and exit with the same status.
  void reportCrashes();
  void showGraph(llvm::StringRef when, const Pass &pass, const Program &program) override;
  std::ostream &log() const { return stream; }

  FileUses files;

private:
  void deliver(const Diagnostic &diagnostic) override;
  void noteNewBlame() override;
  std::string textOf(Diagnostic diagnostic) const;

  std::ostream &stream;
  bool colour;
  std::vector<std::string> commandLine;
  std::string crashReport; ///< Ready in advance, since a signal handler cannot allocate.
  int crashStatus = 0;
};

} // namespace ptoc
