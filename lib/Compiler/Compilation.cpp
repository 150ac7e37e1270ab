#include "Compiler/Compilation.h"

#include "Compiler/HiddenSource.h"
#include "Compiler/InjectFault.h"
#include "Compiler/Signatures.h"
#include "Compiler/Targets.h"
#include "Frontend/Frontend.h"
#include "IR/CheckGm.h"
#include "IR/Text.h"
#include "Passes/Pipeline.h"
#include "Target/BuildModule.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {

Compilation::Compilation(const Input &input, const CompileOptions &options, Context &context)
    : options(options), context(context), passes(options.passes, context) {
  context.warningsAreErrors = options.warningsAreErrors;
  if (input.kind == Input::Kind::Module)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "'" + input.name + "' is a compiled module, not source or graph text",
                 .fix = "launch it with 'ptoc run'"});
  if (input.kind == Input::Kind::Graph)
    readGraph(input);
  else
    readSource(input);
  backend = createBackend(options.target, graph->target, options.passes.noGmReuse || options.stitchMax == 1);
}

void Compilation::readSource(const Input &input) {
  passes.step("(frontend)", "the frontend", [&] {
    graph = compileText(input.name, input.bytes, {options.defines, options.includeDirs}, context.diagnostics,
                        &files);
  });
  passes.verify(*graph);
}

void Compilation::readGraph(const Input &input) {
  if (!options.defines.empty())
    throw Error(ErrorCode::BadUsage,
                "-D cannot change graph text, whose constants have been replaced already");
  files = {input.name};
  context.distrustGraph(input.name);
  passes.step("(parser)", "the parser", [&] { graph = parseGraph(input.name, input.bytes); });
}

void Compilation::lower(Goal goal, PassObserver *observer) {
  if (goal && *goal < graph->stage && !options.passes.list)
    throw Error(ErrorCode::BadUsage, "the input is at the " + nameOf(graph->stage).str() +
                                         " stage, which is past --emit=" + nameOf(*goal).str());
  const Pipeline pipeline = standardPipeline(*backend);
  const auto warnIfLate = [&](bool given, const std::string &flag, llvm::StringRef pass) {
    if (given && isPast(pipeline, *graph, pass))
      context.diagnostics.warn(
          {ErrorCode::BadUsage, flag + " has no effect: the graph is already past '" + pass.str() + "'"});
  };
  warnIfLate(options.target.insertSyncDebug, "--insert-sync-debug", SyncPass);
  warnIfLate(options.passes.noGmReuse, "--no-gm-reuse", GmReusePass);
  context.flushDiagnostics();
  if (!goal && graph->stage == Stage::Tensor)
    signatures = signaturesOf(*graph);
  passes.observeWith(observer);
  passes.run(pipeline, backend->name(), *graph, goal);
  if (options.target.fault)
    passes.step("(fault)", "the injection of the fault", [&] { injectFault(*graph, options); });
  else if (graph->stage == Stage::Execute)
    passes.step("(GM checker)", "the GM checker", [&] {
      for (const auto &kernel : graph->kernels)
        checkGmLifetimes(*kernel);
    });
}

std::vector<SourceFile> Compilation::emitSources() {
  std::vector<SourceFile> sources;
  passes.step("(sources)", "the source emitter", [&] { sources = backend->emitSources(*graph); });
  return sources;
}

Module Compilation::buildModule() {
  if (options.keepsSourceText)
    return generateModule();
  const HiddenSource hidden(*graph);
  try {
    return generateModule();
  } catch (const Error &error) {
    throw Error(hidden.reveal(error.diagnostic()));
  }
}

Module Compilation::generateModule() {
  DeviceCode code;
  Module module;
  passes.step("(device code)", "the code generator", [&] { code = backend->compile(*graph); });
  passes.step("(module)", "the lowering to a module", [&] {
    module = ptoc::buildModule(*graph, std::move(code), options.stitchMax.value_or(DefaultStitchMax));
  });
  for (auto [kernel, original] : llvm::zip(module.kernels, signatures))
    for (auto [parameter, declared] : llvm::zip(kernel.signature.parameters, original.parameters))
      parameter.steers = declared.steers;
  module.fault = faultOfRuntime(options);
  return module;
}

} // namespace ptoc
