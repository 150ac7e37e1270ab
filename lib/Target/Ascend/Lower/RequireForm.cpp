#include "Target/Ascend/Instr.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

constexpr const char *Unknown =
    "is unknown; if an earlier release printed this graph, print it again from its source";

constexpr int64_t LargestExtent = 1 << 20; // Beyond every memory, yet far from overflow.

class FormChecker {
public:
  FormChecker(const Op &op, Form form) : op(op), form(form) {}

  void run() const {
    if (op.result)
      checkTileType(op.result->type);
    if (isScalarCode(op))
      return;
    if (op.kind != OpKind::Instr)
      return checkTileOperation();
    need(form != Form::Tiles, "is out of place before 'legalize'");
    if (form == Form::Legal)
      return checkLegalPseudo();
    if (const auto opcode = opcodeOf(op))
      return checkInstruction(*opcode);
    checkDeclaration();
  }

private:
  void need(bool holds, const char *reason) const {
    if (!holds)
      refuse(op, reason);
  }

  /// Attributes of `instr` are open, so the graph's verifier has not looked at them.
  template <class T>
  void attribute(const AttrKey<T> &key, bool required) const {
    const Attr *given = op.find(key);
    if (given && std::is_enum_v<T> && given->kind == Attr::Kind::Text && !key.read(*given))
      refuse(op, "has the unknown " + key.name.str() + " '" + given->text + "'");
    if (given ? !key.read(*given) : required)
      refuse(op, "lacks the right kind of value for '" + key.name.str() + "'");
    need(!given || key.takesFloats || llvm::none_of(given->scalars, std::mem_fn(&Sym::isFloat)),
         "has a float where it needs an integer");
  }
  void attributes(bool required, const auto &...keys) const { (attribute(keys, required), ...); }
  void signature(size_t tiles, size_t buffers, bool gives, bool binds) const {
    need(op.operands.size() == tiles + buffers, "has the wrong number of operands");
    for (size_t i = 0; i < op.operands.size(); ++i)
      need(op.operands[i]->type.isBuffer() == (i >= tiles), "confuses a tile with a buffer");
    need(gives == (op.result != nullptr) && binds == op.variable.has_value(),
         "defines the wrong kind of name");
  }

  void checkTileType(const Type &type) const {
    const auto isCapacity = [](Sym size) { return size.constant() >= 1 && size.constant() <= LargestExtent; };
    need(type.rank() == 2 && llvm::all_of(type.shape, isCapacity), "must give a tile of two constant sizes");
    need(type.memory > Memory::GM, "must give a tile in an on-chip memory");
  }

  void checkTileOperation() const {
    need(form <= Form::Legal, "is no instruction of the device");
    if (op.kind == OpKind::LoadPaged)
      return;
    const bool accessesGm = op.has(trait::Strided);
    const size_t buffer = op.has(trait::Writes) ? op.operands.size() - 1 : 0;
    for (size_t i = 0; i < op.operands.size(); ++i)
      need(op.operands[i]->type.isBuffer() == (accessesGm && i == buffer), "cannot run on an Ascend core");
  }

  void checkLegalPseudo() const {
    const bool gets = isInstr(op, InstrKind::Get), sets = isInstr(op, InstrKind::Set);
    const bool gathers = isInstr(op, InstrKind::Gather);
    need(gets || sets || gathers || isInstr(op, InstrKind::Stretch) || isInstr(op, InstrKind::Bitcast),
         Unknown);
    signature(1 + gathers, 0, !gets && !sets, gets);
    attributes(gets || sets, attr::row, attr::col);
    attributes(sets, attr::value);
  }

  void checkInstruction(isa::Opcode opcode) const {
    need(opcode != isa::Opcode::LoadScalar, "is written as the operation 'load_scalar'");
    const isa::FormInfo &info = isa::formOf(opcode);
    const bool usesGm = info.readsGm || info.writesGm;
    signature(info.tileCount, usesGm, false, opcode == isa::Opcode::GetValue);
    attributes(info.scalarCount > 0, attr::args);
    need(std::ssize(Instruction(op).args()) == info.scalarCount, "has the wrong number of scalars");
    attributes(usesGm, attr::offset, attr::stride);
    attributes(false, attr::apart, attr::saturate, attr::round, attr::compare, attr::dtype);
    attributes(isa::infoOf(opcode).isSync(), attr::from);
    attributes(isa::infoOf(opcode).form == isa::Form::Flag, attr::to);
  }

  void checkDeclaration() const {
    const bool isAlias = isInstr(op, InstrKind::Alias);
    need(isAlias || isInstr(op, InstrKind::Tile), Unknown);
    signature(isAlias, 0, true, false);
    attributes(false, attr::layout, attr::name, attr::offset, attr::slot);
    if (isAlias)
      return need(isInstr(*op.operands[0]->definer, InstrKind::Tile) &&
                      op.operands[0]->type.memory == op.result->type.memory,
                  "needs a 'tile' in its own memory");
    if (form != Form::Placed)
      return;
    need(TileOp(op).address() >= 0 && TileOp(op).address() <= LargestExtent,
         "needs a constant address on chip");
  }

  const Op &op;
  Form form;
};

} // namespace

void requireForm(const Function &block, Form form) {
  if (block.core != Core::Vector && block.core != Core::Cube)
    throw Error(
        diagnose(block.location, ErrorCode::IllegalBlock, "'@" + block.name + "' is for no Ascend core"));
  walk(block.body, [&](const Op &op) { FormChecker(op, form).run(); });
}

} // namespace ptoc::ascend
