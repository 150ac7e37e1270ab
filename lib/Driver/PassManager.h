#pragma once

#include "Driver/PassList.h"
#include "Driver/Session.h"
#include "Passes/PassObserver.h"

#include <chrono>

namespace ptoc {

/// Runs the steps of a compile, and does around each what `PassOptions` asks: printing, timing, verifying.
class PassManager {
public:
  PassManager(const PassOptions &options, Session &session) : options(options), session(session) {}

  void observeWith(PassObserver &next) { observer = &next; }
  /// Takes `program` to `goal` with the passes of `pipeline`, which are those of `target`, and verifies it.
  void run(const Pipeline &pipeline, llvm::StringRef target, Program &program, Goal goal);
  /// A step that is no pass. `activity` names it in a sentence, as "the frontend" does.
  void step(llvm::StringRef name, std::string activity, llvm::function_ref<void()> action);
  /// A fault is blamed on the step that ran last.
  void verify(const Program &program);
  /// Prints the times so far, if they were asked for.
  void reportTimes() const;

private:
  void runPass(const Pass &pass, llvm::StringRef target, Program &program);
  void timed(llvm::StringRef name, llvm::function_ref<void()> action);
  void printIfNamed(llvm::ArrayRef<std::string> names, llvm::StringRef when, const Pass &pass,
                    const Program &program) const;

  const PassOptions &options;
  Session &session;
  PassObserver *observer = nullptr;
  std::vector<std::pair<std::string, std::chrono::duration<double, std::milli>>> times;
};

} // namespace ptoc
