#include "Target/Ascend/Isa/Migration.h"

#include <algorithm>
#include <utility>

namespace ptoc::isa {
namespace {

bool writesAtIssue(const Statement &statement) {
  const auto *instr = std::get_if<Instr>(&statement);
  return instr && std::ranges::any_of(formOf(instr->op).tiles, &OperandInfo::isWrittenAtIssue);
}

void insertBeforeWrites(Body &body, const std::vector<Instr> &ordering) {
  for (Statement &statement : std::exchange(body, {})) {
    if (auto *loop = std::get_if<Loop>(&statement)) {
      insertBeforeWrites(loop->body, ordering);
    } else if (auto *branch = std::get_if<Branch>(&statement)) {
      insertBeforeWrites(branch->then, ordering);
      insertBeforeWrites(branch->otherwise, ordering);
    } else if (writesAtIssue(statement)) {
      for (Instr instr : ordering) {
        instr.origin = std::get<Instr>(statement).origin;
        body.emplace_back(std::move(instr));
      }
    }
    body.push_back(std::move(statement));
  }
}

} // namespace

void orderWritesAtIssue(Block &block, const Machine &machine) {
  bool isNeeded = false, mayHoldFlag = false;
  forEachStatement(block.body, [&](const Statement &statement) {
    const auto *instr = std::get_if<Instr>(&statement);
    isNeeded |= writesAtIssue(statement);
    mayHoldFlag |= instr && instr->op == Opcode::SetFlag && instr->from == Pipe::V && instr->to == Pipe::S;
  });
  if (!isNeeded)
    return;
  if (mayHoldFlag)
    return insertBeforeWrites(block.body, {{.op = Opcode::Barrier, .from = Pipe::All}});
  // V already follows every earlier access to the scratch, so the scalar unit need only follow V.
  const auto id = static_cast<Reg>(block.registers.size());
  block.registers.push_back({.initial = machine.firstEvent, .isConstant = true});
  insertBeforeWrites(block.body, {{.op = Opcode::SetFlag, .scalars = {id}, .from = Pipe::V, .to = Pipe::S},
                                  {.op = Opcode::WaitFlag, .scalars = {id}, .from = Pipe::V, .to = Pipe::S}});
}

} // namespace ptoc::isa
