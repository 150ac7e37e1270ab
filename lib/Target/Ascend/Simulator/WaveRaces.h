#pragma once

#include "Target/Ascend/Simulator/Task.h"

namespace ptoc::sim {

/// Nothing orders the tasks of a wave, so this throws `Hazard` if one writes a byte of GM that another reads
/// or writes. There is a log for each task. The time is n log n in the runs of bytes near those written.
void requireIndependent(const isa::Program &program, std::span<const Task> tasks,
                        std::span<const TaskLog> logs);

} // namespace ptoc::sim
