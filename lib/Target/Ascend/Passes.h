#pragma once

// The Ascend passes. AscendBackend.cpp gives their order and what each is for.

#include "IR/Graph.h"
#include "Target/Ascend/Isa/Program.h"

namespace ptoc::ascend {

void moveChecksToDevice(Function &kernel, const isa::Machine &machine);
void assignMemory(Function &kernel);

void legalize(Function &block);
void selectInstructions(Function &block);
void hoistInvariants(Function &block, const isa::Machine &machine);
void doubleBuffer(Function &block, const isa::Machine &machine);
void interleave(Function &block, const isa::Machine &machine);
void placeTiles(Function &block, const isa::Machine &machine);
void insertFlags(Function &block, const isa::Machine &machine);
void insertFullBarriers(Function &block);

/// A wait for the copy of a small tile takes as long as one for a large tile. So where room is short, it goes
/// to the tiles of at most the first of these sizes for which it suffices.
inline constexpr int64_t SmallTileBytes[] = {16 << 10, 8 << 10, 1 << 10};

/// The two passes above that take room, as if there were no end to it.
void hoistAllInvariants(Function &block);
void doubleBufferAll(Function &block);
/// How much of `memory` the tiles of a block of instructions take once placed.
int64_t bytesNeeded(const Function &block, isa::Memory memory);

/// When a tile's bytes must be its own: positions in a walk of the block, from 0.
struct TileLife {
  const Value *storage;
  int64_t first, last;
};
/// Of the tiles in `memory` that some instruction uses.
std::vector<TileLife> livesOfTiles(const Function &block, isa::Memory memory);

/// Proves that conflicting accesses are ordered on every path, that flags balance, and that tiles fit and
/// keep their contents while they are needed. Throws `IllegalBlock`.
void checkBlock(const Function &block, const isa::Machine &machine);

/// The finished blocks as a verified device program.
isa::Program encodeBlocks(const Program &program, TargetKind target);

} // namespace ptoc::ascend
