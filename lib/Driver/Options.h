#pragma once

#include "IR/Graph.h"
#include "Runtime/Module/InjectedFault.h"
#include "Tools/Launch/DeviceChoice.h"

#include <optional>
#include <string>
#include <vector>

namespace ptoc {

struct PassOptions {
  std::optional<std::vector<std::string>> list; ///< Replaces the standard list.
  std::vector<std::string> disabled;
  bool noGmReuse = false;
  std::vector<std::string> printBefore, printAfter; ///< Names of passes, or "all".
  std::string dumpFolder;                           ///< Of `--dump-graphs`; empty for none.
  bool timePasses = false;
  bool verifyEach = false;
};

struct TargetOptions {
  std::string name; ///< If empty: the target of the input, or the default.
  std::string cpu;  ///< If empty: this machine's.
  bool insertSyncDebug = false;
  std::optional<InjectedFault> fault;
};

/// What `ptoc FILE` and `ptoc run FILE` share.
struct CompileOptions {
  std::string input; ///< `-` is standard input.
  std::vector<std::string> defines, includeDirs;
  bool warningsAreErrors = false;
  std::optional<int> stitchMax;
  TargetOptions target;
  PassOptions passes;
};

enum class Product : uint8_t { Executable, Module, Kernels, Graph };

struct DependencyOptions {
  bool write = false;
  std::string file;   ///< If empty: named after the output.
  bool phony = false; ///< An empty rule for each included file, so that make carries on without it.
  /// In place of the output's name: as they are, and escaped for make.
  std::vector<std::string> targets, quotedTargets;
};

struct OutputOptions {
  Product product = Product::Executable;
  Stage stage = Stage::Tensor; ///< Of a graph.
  std::string path;            ///< If empty: named after the input.
  DependencyOptions dependencies;
  DeviceChoice device; ///< Of a module or a binary.
};

struct BisectOptions {
  int runs = 10;
  unsigned timeoutSeconds = 0; ///< Of one run; 0 for no limit.
  std::string report;
  std::vector<std::string> command;     ///< The user's own test, if any.
  std::vector<std::string> launchWords; ///< The launch options, as a binary takes them.
};

struct GraphOptions {
  std::string path;   ///< If empty: named after the input.
  std::string format; ///< If empty: that of the name.
  std::optional<Stage> stage;
  std::string kernel, block;
  std::string compileOption; ///< One that was given, for which a folder of graphs is no input.
};

struct ReferenceOptions {
  bool only = false; ///< Run the reference in place of the target.
  bool verify = false;
  bool verifyPasses = false; ///< In place of `verify`.
  bool strictValid = false;
};

} // namespace ptoc
