#include "Tools/Graphs/Dump/Roles.h"

#include "Tools/Graphs/Dump/Records.h"

namespace ptoc::dump {

using ascend::InstrKind, ascend::isInstr;

bool declaresStorage(const Op &op) {
  return op.result &&
         (op.kind == OpKind::Alloc || op.kind == OpKind::Variable || isInstr(op, InstrKind::Tile));
}
bool isAlias(const Op &op) { return op.result && op.operands.size() == 1 && isInstr(op, InstrKind::Alias); }
bool isExtraction(const Op &op) {
  return ascend::opcodeOf(op) == isa::Opcode::ExtractLeft ||
         ascend::opcodeOf(op) == isa::Opcode::ExtractRight;
}

const char *roleOf(const Op &op) {
  if (op.kind == OpKind::Call)
    return role::Call;
  if (!op.regions.empty())
    return role::Box;
  if ((declaresStorage(op) && !op.get(attr::zero).value_or(false)) || isAlias(op) || op.kind == OpKind::Free)
    return role::Storage;
  if (const auto opcode = ascend::opcodeOf(op); opcode && isa::infoOf(*opcode).isSync())
    return role::Sync;
  return op.result || !op.operands.empty() ? role::Compute : role::Control;
}

isa::Role accessOf(const Op &op, size_t operand) {
  using enum isa::Role;
  if (const auto opcode = ascend::opcodeOf(op)) {
    const isa::FormInfo &form = isa::formOf(*opcode);
    return static_cast<int>(operand) < form.tileCount ? form.tiles[operand].role
           : form.writesGm                            ? Write
                                                      : Read;
  }
  if (operand + 1 != op.operands.size() || !(op.has(trait::Writes) || isInstr(op, InstrKind::Set)))
    return Read;
  const bool accumulates = op.kind == OpKind::MatmulInto && MatmulIntoOp(op).first() != 1;
  return accumulates || (op.has(trait::Indexed) && IndexedOp(op).add()) || op.kind == OpKind::Sort ? Update
                                                                                                   : Write;
}

bool covers(const Op &op, const Value &target) {
  if (!target.type.isBuffer())
    return true;
  const Attr *extent = op.find(attr::extent);
  return extent && op.operands.size() <= 2 && target.type.shape != Syms{0} &&
         product(extent->scalars) == product(target.type.shape);
}

} // namespace ptoc::dump
