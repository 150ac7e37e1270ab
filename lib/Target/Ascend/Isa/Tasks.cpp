#include "Target/Ascend/Isa/Tasks.h"

namespace ptoc::isa {
namespace {

void verifyBlockOf(const Program &program, const TaskInfo &task, const Block &block,
                   const TaskEffects &effects) {
  const auto fail = [&](const std::string &what, SourcePoint where) {
    throw Error({ErrorCode::IllegalBlock, "block '" + block.name + "' " + what, std::move(where)});
  };
  forEachStatement(block.body, [&](const Statement &statement) {
    // A side that stopped early would leave the other waiting, and a cube core cannot tell the other cores.
    if (const auto *check = std::get_if<Check>(&statement);
        check && (task.isMixed() || block.core != CoreKind::Vector))
      fail("makes a check, which only a task of one vector block can do", check->where);
    const auto *instr = std::get_if<Instr>(&statement);
    if (!instr)
      return;
    if (instr->op == Opcode::LoadScalar && effects.stored.contains(instr->gm.buffer))
      fail("reads a scalar from '" + block.buffers[instr->gm.buffer] +
               "', which its task writes, and the scalar unit's cache would not see that",
           program.pointOf(instr->origin));
    if (infoOf(instr->op).form == Form::CrossCoreFlag && !task.isMixed())
      fail("uses cross-core flags, but is no side of a mixed task", program.pointOf(instr->origin));
  });
}

} // namespace

TaskEffects effectsOf(const Program &program, const TaskInfo &task) {
  TaskEffects effects;
  for (uint32_t block : task.blocks)
    forEachStatement(program.blocks[block].body, [&](const Statement &statement) {
      effects.canFail |= std::holds_alternative<Check>(statement);
      const auto *instr = std::get_if<Instr>(&statement);
      if (instr && formOf(instr->op).writesGm)
        effects.stored.insert(instr->gm.buffer);
      if (instr && instr->op == Opcode::LoadScalar)
        effects.readAsScalars.insert(instr->gm.buffer);
    });
  return effects;
}

void verifyTasks(const Program &program) {
  for (const TaskInfo &task : program.tasks) {
    const TaskEffects effects = effectsOf(program, task);
    for (uint32_t block : task.blocks)
      verifyBlockOf(program, task, program.blocks[block], effects);
  }
}

} // namespace ptoc::isa
