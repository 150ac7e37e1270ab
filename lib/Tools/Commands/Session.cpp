#include "Tools/Commands/Session.h"

#include "IR/Text.h"
#include "Support/Interrupts.h"
#include "Support/Shell.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <unistd.h>

namespace ptoc {

Session::Session(std::ostream &log, bool colour, std::vector<std::string> commandLine)
    : stream(log), colour(colour), commandLine(std::move(commandLine)) {
  noteNewBlame();
}

void Session::reportCrashes() {
  const auto report = [](void *cookie) {
    const auto &session = *static_cast<const Session *>(cookie);
    std::ignore = ::write(STDERR_FILENO, session.crashReport.data(), session.crashReport.size());
    removeTemporaries();
    ::_exit(session.crashStatus);
  };
  removeTemporariesOnInterrupt(); // First: LLVM's handler passes an interrupt on to the one before it.
  llvm::sys::AddSignalHandler(report, this);
  // LLVM counts these as crashes too, but they come from the user's keyboard or limits.
  std::signal(SIGQUIT, SIG_DFL);
  std::signal(SIGXCPU, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
}

void Session::showGraph(llvm::StringRef when, const Pass &pass, const Program &program) {
  stream << "# " << when.str() << " " << pass.name.str() << "\n" << print(program);
}

void Session::deliver(const Diagnostic &diagnostic) { stream << textOf(diagnostic); }

void Session::noteNewBlame() {
  const Diagnostic crash = internalFailure({ErrorCode::CompilerBug, "it crashed"});
  crashReport = textOf(crash);
  crashStatus = exitStatusOf(crash.code);
}

std::string Session::textOf(Diagnostic diagnostic) const {
  if (diagnostic.code == ErrorCode::CompilerBug) {
    std::vector<std::string> words = commandLine;
    if (!llvm::is_contained(words, "--verify-each"))
      words.insert(llvm::find(words, "--"), "--verify-each"); // What follows "--" is no option of ptoc's.
    const std::string command = llvm::join(llvm::map_range(words, quotedForShell), " ");
    diagnostic.notes.push_back(
        {{}, "this is a bug in ptoc, not in your program; to reproduce it: " + command});
  }
  return diagnostic.render(colour);
}

} // namespace ptoc
