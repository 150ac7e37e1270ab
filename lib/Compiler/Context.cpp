#include "Compiler/Context.h"

namespace ptoc {

int Context::run(llvm::function_ref<void()> work) {
  try {
    work();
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

void Context::begin(std::string next) {
  activity = std::move(next);
  noteNewBlame();
}

void Context::distrustGraph(std::string file) {
  distrustedFile = std::move(file);
  noteNewBlame();
}

void Context::flushDiagnostics() {
  if (deliverNewDiagnostics())
    throw AlreadyReported();
}

bool Context::deliverNewDiagnostics() {
  bool anyError = false;
  for (; delivered < diagnostics.all().size(); ++delivered) {
    Diagnostic diagnostic = diagnostics.all()[delivered];
    if (diagnostic.isWarning && warningsAreErrors) {
      diagnostic.isWarning = false;
      diagnostic.message += " [-Werror]";
    }
    anyError |= !diagnostic.isWarning;
    deliver(diagnostic);
  }
  return anyError;
}

int Context::fail(const Diagnostic &diagnostic) {
  deliverNewDiagnostics();
  deliver(diagnostic);
  return exitStatusOf(diagnostic.code);
}

Diagnostic Context::internalFailure(Diagnostic cause) const {
  if (!distrustedFile.empty()) {
    cause.code = ErrorCode::InvalidGraph;
    cause.message = activity + " cannot work on the graph in '" + distrustedFile + "': " + cause.message;
    return cause;
  }
  cause.message = activity + " failed: " + cause.message;
  return cause;
}

} // namespace ptoc
