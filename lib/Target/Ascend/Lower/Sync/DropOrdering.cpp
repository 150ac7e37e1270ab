#include "Target/Ascend/AscendBackend.h"
#include "Target/Ascend/Instr.h"

namespace ptoc {
namespace {

using namespace ascend;

/// Sets go with their waits, so that the block still runs to its end.
bool dropFlagsFrom(isa::Pipe pipe, Function &block) {
  size_t dropped = 0;
  walkRegions(block.body, [&](Region &region) {
    dropped += std::erase_if(region, [&](const Op *op) {
      const std::optional<isa::Opcode> opcode = opcodeOf(*op);
      return opcode && isa::infoOf(*opcode).form == isa::Form::Flag && Instruction(op).from() == pipe;
    });
  });
  return dropped > 0;
}

} // namespace

bool dropOrderings(Program &program) {
  bool dropped = false;
  for (const auto &block : program.blocks)
    dropped |= dropFlagsFrom(isa::Pipe::MTE2, *block) || dropFlagsFrom(isa::Pipe::V, *block) ||
               dropFlagsFrom(isa::Pipe::S, *block);
  return dropped;
}

} // namespace ptoc
