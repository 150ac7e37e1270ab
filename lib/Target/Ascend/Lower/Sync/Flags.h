#pragma once

#include "Target/Ascend/Instr.h"

namespace ptoc::ascend {

/// The pipe that sets a flag, and the one that waits for it.
using PipePair = std::pair<isa::Pipe, isa::Pipe>;

inline void issueBarrier(const Builder &builder, isa::Pipe pipe) {
  issue(builder, isa::Opcode::Barrier, {}, {attr::from(pipe)});
}

inline void issueFlag(const Builder &builder, isa::Opcode opcode, PipePair pipes, Sym id) {
  issue(builder, opcode, {}, {attr::from(pipes.first), attr::to(pipes.second), attr::args(Syms{id})});
}

/// `double-buffer` defines a loop's slot first thing in its body.
inline std::optional<Sym> slotOf(const Region &body) {
  return !body.empty() && definesSlot(*body.front()) ? body.front()->variable : std::nullopt;
}

/// Calls `issueAll` to set flags when the block starts, and again to wait for them when it ends.
inline void issueTokensAround(Function &block,
                              llvm::function_ref<void(const Builder &, isa::Opcode)> issueAll) {
  const Region body = std::exchange(block.body, {});
  Builder builder(block, block.body);
  builder.location = block.location;
  issueAll(builder, isa::Opcode::SetFlag);
  block.body.insert(block.body.end(), body.begin(), body.end());
  issueAll(builder, isa::Opcode::WaitFlag);
}

/// Makes sure that no flag of a block, whose sets and waits alternate, is set before its last wait has run.
void addBackPressure(Function &block, const isa::Machine &machine);

} // namespace ptoc::ascend
