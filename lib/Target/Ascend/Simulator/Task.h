#pragma once

#include "Runtime/Device/Recorder.h"
#include "Target/Ascend/Isa/Dealer.h"
#include "Target/Ascend/Isa/Program.h"
#include "Target/Ascend/Isa/Region.h"

namespace ptoc::sim {

struct Task : isa::Share {
  const Dispatch *dispatch;
  int member = 0; ///< Of a mixed task, whose members are neighbours in a wave's list. Else 0.

  const Task *leader() const { return this - member; }
  const isa::Block &blockIn(const isa::Program &program) const {
    return program.blockOf(dispatch->task, member);
  }
};

/// One DMA to or from GM, or neighbouring elements that one `LoadScalar` has read.
struct GmAccess {
  isa::Region region; ///< From the start of the buffer.
  const isa::Instr *instr;
  int64_t time; ///< When it starts, in cycles from the start of its task.
  bool isWrite;

  uint32_t buffer() const { return instr->gm.buffer; }
};

/// What a task leaves for the parts of the simulator that see a whole wave.
struct TaskLog {
  int64_t cycles = 0;
  std::array<int64_t, isa::PipeCount> busyCycles{};
  std::vector<GmAccess> accesses; ///< In program order.
  TaskRecorder *recorder = nullptr;
};

} // namespace ptoc::sim
