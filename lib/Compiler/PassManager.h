#pragma once

#include "Compiler/Context.h"
#include "Compiler/PassList.h"
#include "Passes/PassObserver.h"

#include <chrono>

namespace ptoc {

struct StepTime {
  std::string name;
  std::chrono::duration<double, std::milli> time;
};

/// Runs the steps of a compile, and does around each what `PassOptions` asks: showing, timing, verifying.
class PassManager {
public:
  PassManager(const PassOptions &options, Context &context) : options(options), context(context) {}

  void observeWith(PassObserver *next) { observer = next; }
  /// Takes `program` to `goal` with the passes of `pipeline`, which are those of `target`, and verifies it.
  void run(const Pipeline &pipeline, llvm::StringRef target, Program &program, Goal goal);
  /// A step that is no pass. `activity` names it in a sentence, as "the frontend" does.
  void step(llvm::StringRef name, std::string activity, llvm::function_ref<void()> action);
  /// A fault is blamed on the step that ran last.
  void verify(const Program &program);
  const std::vector<StepTime> &times() const { return stepTimes; }

private:
  void runPass(const Pass &pass, llvm::StringRef target, Program &program);
  void timed(llvm::StringRef name, llvm::function_ref<void()> action);
  void showIfNamed(llvm::ArrayRef<std::string> names, llvm::StringRef when, const Pass &pass,
                   const Program &program) const;

  const PassOptions &options;
  Context &context;
  PassObserver *observer = nullptr;
  std::vector<StepTime> stepTimes;
};

} // namespace ptoc
