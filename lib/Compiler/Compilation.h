#pragma once

#include "Compiler/Input.h"
#include "Compiler/Layouts/Layout.h"
#include "Compiler/PassManager.h"
#include "Runtime/Module/Module.h"
#include "Target/Backend.h"

#include <future>

namespace ptoc {

/// One source file or graph text on its way through the compiler, a step at a time; `compile` takes them all.
/// Use it inside `Context::run`. Its arguments must outlive it.
class Compilation {
public:
  /// Runs the frontend, or parses the graph.
  Compilation(const Input &input, const CompileOptions &options, Context &context);

  const Program &program() const { return *graph; }
  llvm::StringRef target() const { return backend->name(); }
  /// The input, then the files that it includes.
  const std::vector<std::string> &filesRead() const { return files; }

  /// Runs the passes, once.
  void lower(Goal goal, PassObserver *observer = nullptr);
  // These two need `lower` to have run to the end.
  std::vector<SourceFile> emitSources();
  Module buildModule();

  /// A step of the caller's own, which is timed and blamed like the compiler's.
  void step(llvm::StringRef name, std::string activity, llvm::function_ref<void()> action) {
    passes.step(name, std::move(activity), action);
  }
  const std::vector<StepTime> &times() const { return passes.times(); }

private:
  struct CompiledLayout {
    std::optional<Module> module;
    std::vector<Diagnostic> diagnostics;
  };

  void readSource(const Input &input);
  void readGraph(const Input &input);
  Module generateModule();
  void startLayouts();
  CompiledLayout compileLayout(const Layout &layout) const;
  void reportOn(CompiledLayout &layout);
  void adoptLayout(const Layout &layout);

  const Input &input;
  const CompileOptions &options;
  Context &context;
  PassManager passes;
  std::vector<std::string> files;
  std::unique_ptr<Program> graph;
  std::shared_ptr<const Backend> backend; ///< Also that of the layouts.
  std::vector<Signature> signatures;      ///< As they were before any pass.
  std::vector<std::future<CompiledLayout>> layouts;
};

} // namespace ptoc
