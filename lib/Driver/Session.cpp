#include "Driver/Session.h"

#include "Support/Interrupts.h"
#include "Support/Shell.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <unistd.h>

namespace ptoc {

Session::Session(std::ostream &log, bool colour, std::vector<std::string> commandLine)
    : stream(log), colour(colour), commandLine(std::move(commandLine)) {
  begin("the driver");
}

int Session::run(llvm::function_ref<void()> command) {
  try {
    command();
    flushDiagnostics();
    return 0;
  } catch (const AlreadyReported &reported) {
    return reported.status;
  } catch (const Error &error) {
    const Diagnostic &diagnostic = error.diagnostic();
    return fail(diagnostic.code == ErrorCode::CompilerBug ? internalFailure(diagnostic) : diagnostic);
  } catch (const std::bad_alloc &) {
    return fail({ErrorCode::OutOfMemory, activity + " ran out of memory"});
  } catch (const std::exception &stray) {
    return fail(internalFailure({ErrorCode::CompilerBug, stray.what()}));
  }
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

void Session::begin(std::string next) {
  activity = std::move(next);
  const Diagnostic crash = internalFailure({ErrorCode::CompilerBug, "it crashed"});
  crashReport = crash.render(colour);
  crashStatus = exitStatusOf(crash.code);
}

void Session::distrustGraph(std::string file) {
  distrustedFile = std::move(file);
  begin(activity);
}

void Session::flushDiagnostics() {
  if (printNewDiagnostics())
    throw AlreadyReported();
}

bool Session::printNewDiagnostics() {
  bool anyError = false;
  for (; printed < diagnostics.all().size(); ++printed) {
    Diagnostic diagnostic = diagnostics.all()[printed];
    if (diagnostic.isWarning && warningsAreErrors) {
      diagnostic.isWarning = false;
      diagnostic.message += " [-Werror]";
    }
    anyError |= !diagnostic.isWarning;
    stream << diagnostic.render(colour);
  }
  return anyError;
}

int Session::fail(const Diagnostic &diagnostic) {
  printNewDiagnostics();
  stream << diagnostic.render(colour);
  return exitStatusOf(diagnostic.code);
}

Diagnostic Session::internalFailure(Diagnostic cause) const {
  if (!distrustedFile.empty()) {
    cause.code = ErrorCode::InvalidGraph;
    cause.message = activity + " cannot work on the graph in '" + distrustedFile + "': " + cause.message;
    return cause;
  }
  cause.message = activity + " failed: " + cause.message;
  std::vector<std::string> words = commandLine;
  if (!llvm::is_contained(words, "--verify-each"))
    words.insert(llvm::find(words, "--"), "--verify-each"); // What follows "--" is no option of ptoc's.
  const std::string command = llvm::join(llvm::map_range(words, quotedForShell), " ");
  cause.notes.push_back({{}, "this is a bug in ptoc, not in your program; to reproduce it: " + command});
  return cause;
}

} // namespace ptoc
