#pragma once

#include "IR/Graph.h"

#include <map>

namespace ptoc {

/// How the arguments of one kernel lie in memory, where they are not dense and apart.
struct KernelLayout {
  std::map<std::string, int> stridedAxes;       ///< By tensor: how many of its first axes have any stride.
  std::map<std::string, std::string> outputsOf; ///< By input: the output that is the same tensor.

  bool empty() const { return stridedAxes.empty() && outputsOf.empty(); }
};

/// By the name of the kernel. The kernels that it leaves out are not compiled for it.
using Layout = std::map<std::string, KernelLayout>;

/// What the values of `--layout` ask for, or without any the default layouts. `program` is a Tensor Graph.
std::vector<Layout> planLayouts(Program &program, llvm::ArrayRef<std::string> requests);

/// Leaves the Tensor Graph of only the layout's kernels, which take their arguments as it says. The prints
/// must have been split off, if they are to be.
void applyLayout(Program &program, const Layout &layout, Diagnostics &diagnostics);

} // namespace ptoc
