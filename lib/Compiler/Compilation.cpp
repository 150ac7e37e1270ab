#include "Compiler/Compilation.h"

#include "Compiler/HiddenSource.h"
#include "Compiler/HostReads.h"
#include "Compiler/InjectFault.h"
#include "Compiler/Signatures.h"
#include "Compiler/Targets.h"
#include "Frontend/Frontend.h"
#include "IR/CheckGm.h"
#include "IR/Text.h"
#include "Passes/Passes.h"
#include "Passes/Pipeline.h"
#include "Target/BuildModule.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {

namespace {

void describeLayout(Signature &signature, const KernelLayout &layout) {
  for (ParameterInfo &parameter : signature.parameters) {
    if (const auto output = layout.outputsOf.find(parameter.name); output != layout.outputsOf.end())
      parameter.sharedWith = signature.find(output->second);
    else if (const auto axes = layout.stridedAxes.find(parameter.name); axes != layout.stridedAxes.end())
      parameter.stridedAxes = axes->second;
  }
}

} // namespace

Compilation::Compilation(const Input &input, const CompileOptions &options, Context &context)
    : input(input), options(options), context(context), passes(options.passes, context) {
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
  if (!goal && options.layouts)
    startLayouts();
  passes.observeWith(observer);
  passes.run(pipeline, backend->name(), *graph, goal);
  if (options.target.fault)
    passes.step("(fault)", "the injection of the fault", [&] { injectFault(*graph, options); });
  else if (graph->stage == Stage::Execute)
    passes.step("(GM checker)", "the GM checker", [&] {
      for (const auto &kernel : graph->kernels)
        checkGmLifetimes(*kernel);
    });
  if (options.warnsOfHostReads && backend->isDevice() && graph->stage == Stage::Execute) {
    warnOfHostReads(*graph, context.diagnostics);
    context.flushDiagnostics();
  }
}

void Compilation::startLayouts() {
  const std::vector<std::string> requests = options.layouts.value_or(std::vector<std::string>());
  const bool asks = llvm::any_of(requests, [](const std::string &request) { return request != "dense"; });
  if (asks && graph->stage != Stage::Tensor)
    throw Error(ErrorCode::BadUsage, "--layout needs source or a Tensor Graph");
  // Whoever lists the passes or injects a fault is studying one compile.
  if (asks || (graph->stage == Stage::Tensor && !options.passes.list && !options.target.fault))
    for (const Layout &layout : planLayouts(*graph, requests))
      layouts.push_back(std::async(std::launch::async, [this, layout] { return compileLayout(layout); }));
}

/// A layout is a compile of its own, so that it can change nothing in the dense kernels, and can run beside
/// theirs.
Compilation::CompiledLayout Compilation::compileLayout(const Layout &layout) const {
  CompileOptions own = options;
  own.layouts.reset();
  own.warningsAreErrors = false;
  own.passes.printBefore = own.passes.printAfter = {};
  CollectingContext said;
  std::optional<Module> module;
  said.run([&] {
    Compilation compilation(input, own, said);
    compilation.backend = backend;
    compilation.adoptLayout(layout);
    compilation.lower(std::nullopt);
    module = compilation.buildModule();
  });
  if (module)
    for (Kernel &kernel : module->kernels)
      describeLayout(kernel.signature, layout.at(kernel.signature.name));
  return {std::move(module), std::move(said.collected)};
}

void Compilation::reportOn(CompiledLayout &layout) {
  // A default layout is a bonus: it is not worth a warning, nor the loss of the module.
  const bool isAskedFor = options.layouts && !options.layouts->empty();
  for (Diagnostic &diagnostic : layout.diagnostics) {
    if (!isAskedFor && diagnostic.isWarning)
      continue;
    diagnostic.notes.push_back(
        {{}, isAskedFor ? "this is in a layout" : "so the module lacks one of its default layouts"});
    diagnostic.isWarning |= !isAskedFor;
    context.diagnostics.report(std::move(diagnostic));
  }
}

void Compilation::adoptLayout(const Layout &layout) {
  passes.step("(layout)", "the change of layout", [&] {
    // First, since a twin copies whole outputs.
    if (!llvm::is_contained(options.passes.disabled, "split-prints"))
      splitPrints(*graph);
    applyLayout(*graph, layout, context.diagnostics);
  });
  passes.verify(*graph);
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
  for (Kernel &kernel : module.kernels)
    for (const Kernel &version : module.kernels)
      markOptional(kernel.signature, version.signature);
  for (std::future<CompiledLayout> &pending : std::exchange(layouts, {}))
    passes.step("(layout)", "the compile of a layout", [&] {
      CompiledLayout compiled = pending.get();
      reportOn(compiled);
      if (compiled.module)
        (module.layouts ? *module.layouts : module.layouts.emplace()).push_back(std::move(*compiled.module));
    });
  module.fault = faultOfRuntime(options);
  return module;
}

} // namespace ptoc
