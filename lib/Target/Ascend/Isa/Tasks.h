#pragma once

#include "Target/Ascend/Isa/Program.h"

#include <set>

namespace ptoc::isa {

/// What the blocks of a task do that other tasks can notice. Buffers are positions among its arguments.
struct TaskEffects {
  std::set<uint32_t> stored, readAsScalars;
  bool canFail = false;
};
TaskEffects effectsOf(const Program &program, const TaskInfo &task);

/// For blocks that are verified. Throws `IllegalBlock` unless each task's blocks suit it and one another.
void verifyTasks(const Program &program);

} // namespace ptoc::isa
