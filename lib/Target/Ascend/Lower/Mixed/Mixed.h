#pragma once

// Mixed tasks: trips that run on a group of one cube core and two vector cores. See docs/mixed-tasks.md.

#include "IR/Builder.h"
#include "Passes/TargetModel.h"
#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::ascend {

inline constexpr llvm::StringLiteral MixedCore = "mixed";

/// Until `split-mixed-tasks`, these two values of `op=` give what tells the cores of a group apart.
namespace pseudo {
inline constexpr llvm::StringLiteral OnCube = "on_cube", Lane = "lane";
} // namespace pseudo

/// Of a mixed grid or trip: the `if` whose arms are the cube side and the vector side. Refuses any other
/// form.
Op &sidesOf(const Op &task);

/// The tiles of a nest in a mixed task.
std::vector<VectorTile> chooseVectorTilesInGroup(const VectorWork &work, const isa::Machine &machine);
MatmulTile chooseMatmulTileInGroup(const MatmulWork &work, const isa::Machine &machine,
                                   Diagnostics &diagnostics);

void formMixedTasks(Function &kernel, const isa::Machine &machine);
void splitMixedTasks(Program &program);
void keepPrivateBuffersOnChip(Program &program, const isa::Machine &machine);

/// The blocks of each mixed task, once it is split.
struct Sides {
  Function *cube, *vector;
};
std::vector<Sides> mixedTasksOf(const Program &program);

/// Proves that the cross-core flags balance, and order all conflicting accesses of the two sides to GM.
/// Throws `IllegalBlock`.
void checkMixedTask(const Sides &sides, const isa::Machine &machine);

} // namespace ptoc::ascend
