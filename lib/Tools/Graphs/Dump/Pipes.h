#pragma once

#include "IR/Graph.h"
#include "Tools/Graphs/Dump/Records.h"

namespace ptoc::dump {

/// Gives the instructions in `record` their pipes, and links each wait to the sets that can release it.
/// `ops` are the operations that `record` describes.
void describePipes(llvm::ArrayRef<const Op *> ops, Function &record);

} // namespace ptoc::dump
