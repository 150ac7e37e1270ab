#include "Frontend/Frontend.h"

#include "Frontend/Evaluator/Evaluator.h"
#include "Frontend/Evaluator/Unit.h"

namespace ptoc {
namespace {

void translate(const std::string &path, frontend::Unit &unit, Program &program,
               frontend::Reporter &reporter) {
  // What a syntax error skipped would only cause more errors.
  if (reporter.hasErrors())
    return;
  unit.applyDefines();
  if (reporter.hasErrors())
    return;
  frontend::Evaluator evaluator(unit, program, reporter);
  evaluator.evaluateConstants();
  for (const auto &[name, kernel] : unit.kernels)
    evaluator.translateKernel(kernel);
  if (unit.kernels.empty())
    reporter.report({.code = ErrorCode::BadSyntax,
                     .message = "this file has no kernel",
                     .where = {path, 1, 1},
                     .fix = "declare an entry point: `kernel name(x: f32[N], out y: f32[N]) { ... }`"});
}

} // namespace

std::unique_ptr<Program> compileText(const std::string &path, std::string_view text,
                                     const FrontendOptions &options, Diagnostics &diagnostics,
                                     std::vector<std::string> *filesRead) {
  auto program = std::make_unique<Program>();
  frontend::Reporter reporter(diagnostics);
  std::vector<std::string> unwanted;
  try {
    frontend::Unit unit(*program, options, reporter, filesRead ? *filesRead : unwanted);
    unit.load(path, text);
    translate(path, unit, *program, reporter);
  } catch (const Error &error) {
    diagnostics.report(error.diagnostic());
    return nullptr;
  } catch (const frontend::Abandoned &) {
    return nullptr;
  }
  return reporter.hasErrors() ? nullptr : std::move(program);
}

} // namespace ptoc
