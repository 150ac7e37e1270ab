#include "Driver/Compilation.h"

#include "Driver/InjectFault.h"
#include "Driver/Targets.h"
#include "Frontend/Frontend.h"
#include "IR/CheckGm.h"
#include "IR/Text.h"
#include "Passes/Pipeline.h"
#include "Target/BuildModule.h"

namespace ptoc {

Compilation::Compilation(const Input &input, const CompileOptions &options, Session &session,
                         dump::Recorder::Sink stageFiles)
    : options(options), session(session), passes(options.passes, session) {
  session.warningsAreErrors = options.warningsAreErrors;
  if (input.kind == Input::Kind::Module)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "'" + input.name + "' is a compiled module, not source or graph text",
                 .fix = "launch it with 'ptoc run'"});
  if (input.kind == Input::Kind::Graph)
    readGraph(input);
  else
    readSource(input);
  backend = createBackend(options.target, graph->target);
  if (stageFiles || !options.passes.dumpFolder.empty())
    graphDump.emplace(options.passes.dumpFolder, std::move(stageFiles), input, files);
}

void Compilation::readSource(const Input &input) {
  passes.step("(frontend)", "the frontend", [&] {
    graph = compileText(input.name, input.bytes, {options.defines, options.includeDirs}, session.diagnostics,
                        &files);
  });
  passes.verify(*graph);
}

void Compilation::readGraph(const Input &input) {
  if (!options.defines.empty())
    throw Error(ErrorCode::BadUsage,
                "-D cannot change graph text, whose constants have been replaced already");
  files = {input.name};
  session.distrustGraph(input.name);
  passes.step("(parser)", "the parser", [&] { graph = parseGraph(input.name, input.bytes); });
}

void Compilation::lower(Goal goal) {
  if (goal && *goal < graph->stage && !options.passes.list)
    throw Error(ErrorCode::BadUsage, "the input is at the " + nameOf(graph->stage).str() +
                                         " stage, which is past --emit=" + nameOf(*goal).str());
  const Pipeline pipeline = standardPipeline(*backend);
  const auto warnIfLate = [&](bool given, const std::string &flag, llvm::StringRef pass) {
    if (given && isPast(pipeline, *graph, pass))
      session.diagnostics.warn(
          {ErrorCode::BadUsage, flag + " has no effect: the graph is already past '" + pass.str() + "'"});
  };
  warnIfLate(options.target.insertSyncDebug, "--insert-sync-debug", SyncPass);
  warnIfLate(options.passes.noGmReuse, "--no-gm-reuse", GmReusePass);
  session.flushDiagnostics();
  if (graphDump)
    passes.observeWith(graphDump->begin());
  passes.run(pipeline, backend->name(), *graph, goal);
  if (options.target.fault)
    passes.step("(fault)", "the injection of the fault", [&] { injectFault(*graph, options); });
  else if (graph->stage == Stage::Execute)
    passes.step("(GM checker)", "the GM checker", [&] {
      for (const auto &kernel : graph->kernels)
        checkGmLifetimes(*kernel);
    });
  if (graphDump)
    passes.step("(graphs)", "the dump of the graphs", [&] { graphDump->finish(*graph, backend->name()); });
}

std::vector<SourceFile> Compilation::emitSources() {
  std::vector<SourceFile> sources;
  passes.step("(sources)", "the source emitter", [&] { sources = backend->emitSources(*graph); });
  return sources;
}

Module Compilation::buildModule(const DeviceChoice &device) {
  DeviceCode code;
  Module module;
  passes.step("(device code)", "the code generator", [&] { code = backend->compile(*graph); });
  if (device.device)
    passes.step("(device library)", "the build for the device", [&] { prepareForDevice(code, device); });
  passes.step("(module)", "the lowering to a module", [&] {
    module = ptoc::buildModule(*graph, std::move(code), options.stitchMax.value_or(DefaultStitchMax));
  });
  module.fault = faultOfRuntime(options);
  return module;
}

} // namespace ptoc
