#pragma once

#include "Driver/GraphDump.h"
#include "Driver/Input.h"
#include "Driver/PassManager.h"
#include "Runtime/Module/Module.h"
#include "Target/Backend.h"

namespace ptoc {

/// One source file or graph text on its way through the compiler.
class Compilation {
public:
  /// Runs the frontend, or parses the graph. `stageFiles` gets the JSON of each stage during `lower`.
  Compilation(const Input &input, const CompileOptions &options, Session &session,
              dump::Recorder::Sink stageFiles = {});

  const Program &program() const { return *graph; }
  /// The input, then the files that it includes.
  const std::vector<std::string> &filesRead() const { return files; }

  /// Runs the passes, once.
  void lower(Goal goal);
  // These two need `lower` to have run to the end.
  std::vector<SourceFile> emitSources();
  Module buildModule(const DeviceChoice &device);

  void reportTimes() const { passes.reportTimes(); }

private:
  void readSource(const Input &input);
  void readGraph(const Input &input);

  const CompileOptions &options;
  Session &session;
  PassManager passes;
  std::vector<std::string> files;
  std::unique_ptr<Program> graph;
  std::unique_ptr<Backend> backend;
  std::optional<GraphDump> graphDump;
};

} // namespace ptoc
