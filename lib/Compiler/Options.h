#pragma once

#include "IR/Graph.h"
#include "Runtime/Module/InjectedFault.h"

#include <optional>
#include <string>
#include <vector>

namespace ptoc {

struct PassOptions {
  std::optional<std::vector<std::string>> list; ///< Replaces the standard list.
  std::vector<std::string> disabled;
  bool noGmReuse = false;
  std::vector<std::string> printBefore, printAfter; ///< Names of passes, or "all", for `Context::showGraph`.
  bool verifyEach = false;
};

struct TargetOptions {
  std::string name; ///< If empty: the target of the input, or the default.
  std::string cpu;  ///< If empty: this machine's.
  bool insertSyncDebug = false;
  std::optional<InjectedFault> fault;
};

struct CompileOptions {
  std::string input; ///< `-` is standard input.
  std::vector<std::string> defines, includeDirs;
  bool warningsAreErrors = false;
  bool keepsSourceText = false; ///< In the module, for messages and profiles.
  std::optional<int> stitchMax;
  bool warnsOfHostReads = false;
  /// The values of `--layout`; if empty, the default layouts. None for a product that takes only dense
  /// tensors.
  std::optional<std::vector<std::string>> layouts;
  TargetOptions target;
  PassOptions passes;
};

} // namespace ptoc
