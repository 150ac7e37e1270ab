#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// The text form of a graph at any stage.
std::string print(const Program &program);
/// The sizes of the hint that applies to `op`, as graph text lists them.
std::vector<int64_t> hintOf(const Op &op);
/// One function alone, without locations, labels or hints.
std::string printBare(const Function &function);

/// Whether `text` starts, after any `#` comments, as printed graphs do.
bool isGraphText(llvm::StringRef text);
/// Reads and verifies what `print` wrote; throws a located `Error`. An operation that names no location is
/// located in `file`.
std::unique_ptr<Program> parseGraph(llvm::StringRef file, llvm::StringRef text);

} // namespace ptoc
