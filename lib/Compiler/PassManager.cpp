#include "Compiler/PassManager.h"

#include "IR/Verifier.h"

namespace ptoc {

void PassManager::run(const Pipeline &pipeline, llvm::StringRef target, Program &program, Goal goal) {
  const std::vector<const Pass *> passes = selectPasses(pipeline, program, options, goal);
  for (const Pass *pass : passes) {
    runPass(*pass, target, program);
    if (options.verifyEach)
      verify(program);
    if (observer)
      step("(graphs)", "the dump of the graphs", [&] { observer->afterPass(*pass, program); });
  }
  // A stage is reached even if the optional pass that would have led into it was left out.
  if (!goal || !options.list)
    program.stage = std::max(program.stage, goal.value_or(Stage::Execute));
  if (options.verifyEach || passes.empty())
    return;
  context.begin("the pass '" + passes.back()->name.str() + "' or an earlier one");
  verify(program);
}

void PassManager::runPass(const Pass &pass, llvm::StringRef target, Program &program) {
  showIfNamed(options.printBefore, "before", pass, program);
  if (observer)
    step("(graphs)", "the dump of the graphs", [&] { observer->beforePass(pass, program); });
  step(pass.name, "the pass '" + pass.name.str() + "'", [&] { pass.run(program, context.diagnostics); });
  program.stage = std::max(program.stage, pass.stage);
  if (pass.need == Pass::Required)
    program.lastPass = pass.name;
  if (pass.stage != Stage::Tensor)
    program.target = target;
  showIfNamed(options.printAfter, "after", pass, program);
}

void PassManager::step(llvm::StringRef name, std::string activity, llvm::function_ref<void()> action) {
  context.begin(std::move(activity));
  timed(name, action);
  context.flushDiagnostics();
}

void PassManager::verify(const Program &program) {
  try {
    timed("(verifier)", [&] { ptoc::verify(program); });
  } catch (const Error &error) {
    Diagnostic fault = error.diagnostic();
    fault.code = ErrorCode::CompilerBug;
    fault.message = "it left an invalid graph: " + fault.message;
    throw Error(std::move(fault));
  }
}

void PassManager::timed(llvm::StringRef name, llvm::function_ref<void()> action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  stepTimes.push_back({name.str(), std::chrono::steady_clock::now() - start});
}

void PassManager::showIfNamed(llvm::ArrayRef<std::string> names, llvm::StringRef when, const Pass &pass,
                              const Program &program) const {
  if (llvm::is_contained(names, pass.name) || llvm::is_contained(names, "all"))
    context.showGraph(when, pass, program);
}

} // namespace ptoc
