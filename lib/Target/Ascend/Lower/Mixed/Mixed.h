#pragma once

// Mixed tasks: trips that run on a group of one cube core and two vector cores. See docs/mixed-tasks.md.

#include "IR/Builder.h"
#include "Passes/TargetModel.h"
#include "Target/Ascend/Isa/Machine.h"

namespace ptoc::ascend {

/// The `sides` that a mixed grid or trip consists of. Refuses any other form.
Op &sidesOf(const Op &task);

/// The tiles of a nest in a mixed task.
std::vector<VectorTile> chooseVectorTilesInGroup(const VectorWork &work, std::optional<VectorTile> hint,
                                                 const isa::Machine &machine);
MatmulTile chooseMatmulTileInGroup(const MatmulWork &work, const isa::Machine &machine,
                                   Diagnostics &diagnostics);

/// What the debugging switches ask of a task. Neither changes which loops become tasks, or any tile.
struct TaskSwitches {
  bool meetsAfterEachNest = false; ///< No two nests run at once.
  bool isolatesTrips = false;      ///< A call runs one trip on each group, in temporaries of its own.
};
void formMixedTasks(Function &kernel, const TargetModel &target, const isa::Machine &machine,
                    TaskSwitches switches);
void splitMixedTasks(Program &program);
void keepPrivateBuffersOnChip(Program &program, const isa::Machine &machine);

/// Proves that the cross-core flags balance, and order all conflicting accesses of the two sides to GM.
/// Throws `IllegalBlock`.
void checkMixedTask(const Task &task, const isa::Machine &machine);

} // namespace ptoc::ascend
