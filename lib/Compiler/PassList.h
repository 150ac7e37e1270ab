#pragma once

#include "Compiler/Options.h"
#include "Passes/Pass.h"

namespace ptoc {

/// The passes that the debugging switches act on.
inline constexpr llvm::StringLiteral GmReusePass = "reuse-gm", SyncPass = "insert-sync";

/// Where a compile stops: at a graph of that stage, or at the end, where code is made.
using Goal = std::optional<Stage>;

/// The passes of `pipeline` that take `program` to `goal`. Throws `BadPassList` if `options` cannot work.
std::vector<const Pass *> selectPasses(const Pipeline &pipeline, const Program &program,
                                       const PassOptions &options, Goal goal);

/// Whether `pipeline` has a pass of that name, and `program` is past every place where it could run.
bool isPast(const Pipeline &pipeline, const Program &program, llvm::StringRef name);

/// A table with a line for each pass.
std::string describePasses(const Pipeline &pipeline);

} // namespace ptoc
