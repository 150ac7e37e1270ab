#include "Target/Ascend/Instr.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

constexpr int64_t LargestExtent = 1 << 20; // Beyond every memory, yet far from overflow.

class FormChecker {
public:
  FormChecker(const Op &op, Form form) : op(op), form(form) {}

  void run() const {
    if (op.result)
      checkTileType(op.result->type);
    if (llvm::is_contained({OpKind::For, OpKind::If, OpKind::Let}, op.kind))
      return;
    if (op.kind != OpKind::Instr)
      return checkTileOperation();
    if (isInstr(op, pseudo::Scalar))
      return checkScalarStep();
    if (isCrossCoreFlag(op))
      return checkInstruction(*opcodeOf(op));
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
  void attribute(llvm::StringRef name, Attr::Kind kind, bool required = true) const {
    const Attr *attr = op.find(name);
    if (attr ? attr->kind != kind : required)
      refuse(op, "lacks the right kind of value for '" + name.str() + "'");
  }
  void integers(std::initializer_list<llvm::StringRef> names, bool required = true) const {
    for (llvm::StringRef name : names) {
      attribute(name, Attr::Kind::Scalar, required);
      need(!op.find(name) || !op.sym(name).isFloat(), "has a float where it needs an integer");
    }
  }
  void texts(std::initializer_list<llvm::StringRef> names, bool required = true) const {
    for (llvm::StringRef name : names)
      attribute(name, Attr::Kind::Text, required);
  }
  void scalars(llvm::StringRef name, size_t count) const {
    attribute(name, Attr::Kind::List, count > 0);
    need(!op.find(name) || op.list(name).size() == count, "has the wrong number of scalars");
  }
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
    const bool accessesGm = op.find("strides");
    const size_t buffer = op.has(trait::Writes) ? op.operands.size() - 1 : 0;
    for (size_t i = 0; i < op.operands.size(); ++i)
      need(op.operands[i]->type.isBuffer() == (accessesGm && i == buffer), "cannot run on an Ascend core");
  }

  void checkScalarStep() const {
    signature(0, 0, false, true);
    texts({"fn"});
    const std::optional<ScalarOp> step = parseScalarOp(op.text("fn"));
    need(step.has_value(), "names no scalar function");
    scalars("args", isUnary(*step) ? 1 : 2);
  }

  void checkLegalPseudo() const {
    const bool gets = isInstr(op, pseudo::Get), sets = isInstr(op, pseudo::Set);
    const bool gathers = isInstr(op, pseudo::Gather);
    need(gets || sets || gathers || isInstr(op, pseudo::Stretch) || isInstr(op, pseudo::Bitcast),
         "is unknown");
    signature(1 + gathers, 0, !gets && !sets, gets);
    if (gets || sets)
      integers({"row", "col"});
    attribute("value", Attr::Kind::Scalar, sets);
  }

  void checkInstruction(isa::Opcode opcode) const {
    const isa::FormInfo &info = isa::formOf(opcode);
    const bool usesGm = info.readsGm || info.writesGm;
    signature(info.tileCount, usesGm, false, opcode == isa::Opcode::GetValue);
    scalars("args", info.scalarCount);
    integers({"offset", "stride"}, usesGm);
    integers({"saturate"}, false);
    texts({"round", "compare", "pad", "dtype"}, false);
    texts({"from"}, isa::infoOf(opcode).isSync());
    texts({"to"}, isa::infoOf(opcode).form == isa::Form::Flag);
  }

  void checkDeclaration() const {
    const bool isAlias = isInstr(op, pseudo::Alias);
    need(isAlias || isInstr(op, pseudo::Tile), "is unknown");
    signature(isAlias, 0, true, false);
    texts({"layout", "name"}, false);
    integers({"offset", "slot"}, false);
    if (isAlias)
      return need(isInstr(*op.operands[0]->definer, pseudo::Tile) &&
                      op.operands[0]->type.memory == op.result->type.memory,
                  "needs a 'tile' in its own memory");
    if (form != Form::Placed)
      return;
    integers({"address"});
    need(op.sym("address").constant() >= 0 && op.integer("address") <= LargestExtent,
         "needs a constant address on chip");
  }

  const Op &op;
  Form form;
};

} // namespace

void requireForm(const Function &block, Form form) {
  if (block.core != "vector" && block.core != "cube")
    throw Error(
        diagnose(block.location, ErrorCode::IllegalBlock, "'@" + block.name + "' is for no Ascend core"));
  walk(block.body, [&](const Op &op) { FormChecker(op, form).run(); });
}

} // namespace ptoc::ascend
