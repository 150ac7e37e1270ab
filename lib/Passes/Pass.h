#pragma once

#include "IR/Graph.h"

#include <functional>

namespace ptoc {

struct Pass {
  enum Need : uint8_t {
    Optional, ///< Keeps the graph's form, so it may be left out or repeated.
    Required, ///< Changes the form; runs exactly once, in its place.
  };

  llvm::StringRef name;
  Stage stage; ///< The stage of the graph that it leaves.
  Need need;
  llvm::StringRef summary;
  std::function<void(Program &, Diagnostics &)> run;
};

using Pipeline = std::vector<Pass>;

/// What a pass runs that takes each kernel by itself.
template <class Run>
auto onKernels(Run run) {
  return [run](Program &program, Diagnostics &) {
    for (const auto &kernel : program.kernels)
      run(*kernel);
  };
}

} // namespace ptoc
