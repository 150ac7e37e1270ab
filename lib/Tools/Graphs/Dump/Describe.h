#pragma once

#include "IR/Graph.h"
#include "Tools/Graphs/Dump/Records.h"

/// From the compiler's graphs to the records of a dump.
namespace ptoc::dump {

/// The kernels of `program`, then its blocks.
std::vector<Function> describe(const Program &program);

/// A decimal number of at most 64 bits.
std::string hashOf(llvm::StringRef text);

Scalar scalarOf(Sym sym);
Scalars scalarsOf(llvm::ArrayRef<Sym> syms);
Origin originOf(const Location *location);
/// Such as "MEM_UB".
std::string levelOf(Memory memory);

} // namespace ptoc::dump
