#pragma once

#include "Compiler/Options.h"
#include "Tools/Launch/DeviceChoice.h"

namespace ptoc {

/// What every command that compiles takes: the compiler's options, and what to show of its work.
struct BuildOptions : CompileOptions {
  std::string dumpFolder; ///< Of `--dump-graphs`; empty for none.
  bool timePasses = false;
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
