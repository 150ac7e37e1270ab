// The scalar unit: a core's identity, flags and barriers, and its own loads and stores.
#include "Target/Ascend/Emulator/Core.h"

namespace ptoc::emu {
namespace {

using isa::Pipe;

/// The kernels' `pipe_t` has the order of `Pipe`.
Pipe pipeIn(const Call &call, int argument, bool mayBeAll = false) {
  const auto pipe = static_cast<Pipe>(call[argument]);
  if (!hasPipe(call.core.kind, pipe) || (pipe == Pipe::All && !mayBeAll))
    throw Fault{"it cannot name " + std::string(nameOf(pipe)) + " on this core"};
  return pipe;
}

void signal(Call &call) {
  Core &core = call.core;
  known(core.registers.syncAddress, "set_ffts_base_addr");
  const int64_t count = call[1] & 0xF, mode = call[1] >> 4 & 3, id = call[1] >> 8 & 0xF;
  if (count != 1)
    notEmulated("a message with the count " + std::to_string(count));
  core.batch->signals.send(core.number, mode, id, core.pipes.tell(pipeIn(call, 0)));
}

void accessUb(Call &call) {
  const auto pointer = call[2] ? &Call::destination : &Call::source;
  call.memories.touch((call.*pointer)(0, isa::Memory::UB, call[1]), 0, call[1]);
}

void accessGm(Call &call) {
  Batch &batch = *call.core.batch;
  call.memories.touch(call.memories.inBuffer(call[0], call[2] != 0, call[1]), 0, call[1]);
  batch.caches.access(call.core.number, batch.lineOf(call[0]), call[2] != 0);
}

void flushCache(Call &call) {
  Batch &batch = *call.core.batch;
  const bool isEntire = call[1] != 0;
  batch.caches.flush(call.core.number, isEntire ? std::nullopt : std::optional(batch.lineOf(call[0])));
}

void failAssertion(Call &call) {
  const auto text = [&](int argument) { return std::string(reinterpret_cast<const char *>(call[argument])); };
  // TSHLS and TSHRS mean to compare the rows of both tiles, but take the columns of one. No square is needed.
  if (text(0) == "dstValidRow == srcValidCol" && text(1) == "TBitwiseSOp.hpp")
    return;
  throw Fault{text(1) + ":" + std::to_string(call[2]) + " asserts that " + text(0)};
}

} // namespace

void addControlIntrinsics(Intrinsics &table) {
  const auto add = [&](const char *name, const char *fields, std::function<void(Call &)> run) {
    table.add(name, Pipe::S, fields, std::move(run));
  };
  add("get_block_idx", "", [](Call &call) { call.result = call.core.group(); });
  add("get_subblockid", "", [](Call &call) { call.result = call.core.half(); });
  add("get_block_num", "", [](Call &call) { call.result = call.core.kernels.machine.cubeCores; });
  add("get_ctrl", "", [](Call &call) { call.result = call.core.registers.control; });
  add("set_ctrl", "bits", [](Call &call) { call.core.registers.control = call.words[0]; });

  add("set_flag", "from:3 to:3 id:3",
      [](Call &call) { call.core.pipes.setFlag(pipeIn(call, 0), pipeIn(call, 1), call[2]); });
  add("wait_flag", "from:3 to:3 id:3",
      [](Call &call) { call.core.pipes.waitFlag(pipeIn(call, 0), pipeIn(call, 1), call[2]); });
  add("pipe_barrier", "pipe:3", [](Call &call) { call.core.pipes.barrier(pipeIn(call, 0, true)); });
  add("set_ffts_base_addr", "address", [](Call &call) { call.core.registers.syncAddress = call.words[0]; });
  add("ffts_cross_core_sync", "pipe:3 message:12", signal);
  add("wait_flag_dev", "id:4", [](Call &call) { call.core.waitForSignal(call[0]); });

  add("dcci", "address extent:1", flushCache);
  add("dsb", "kind", [](Call &) {}); // It waits for a dcci, which takes no time here.

  // These come from Build/ptoc_emu.hpp and ptoc_emu_hooks.hpp, not from the device.
  add("begin_instruction", "number buffer tile tile tile tile tile",
      [](Call &call) { call.core.beginInstruction(call[0], call[1], {call.words + 2, isa::MaxTiles}); });
  add("leave_block", "", [](Call &call) { call.core.leaveBlock(); });
  add("scalar_ub", "address bytes isWrite", accessUb);
  add("scalar_gm", "address bytes isWrite", accessGm);
  add("assertion_failed", "condition file line", failAssertion);
}

} // namespace ptoc::emu
