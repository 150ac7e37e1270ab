#include "Target/Ascend/Instr.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {

namespace {

constexpr std::string_view OwnNames[] = {"stretch", "bitcast", "gather", "get", "set", "tile", "alias"};
static_assert(std::size(OwnNames) == static_cast<size_t>(InstrKind::FirstOpcode));

std::optional<isa::Opcode> opcodeOf(InstrKind kind) {
  const int number = static_cast<int>(kind) - static_cast<int>(InstrKind::FirstOpcode);
  return number < 0 ? std::nullopt : std::optional(static_cast<isa::Opcode>(number));
}

} // namespace

std::string_view spellingOf(InstrKind kind) {
  const std::optional<isa::Opcode> opcode = opcodeOf(kind);
  return opcode ? isa::infoOf(*opcode).name : OwnNames[static_cast<int>(kind)];
}

std::optional<InstrKind> parseInstrKind(std::string_view word) {
  for (isa::Opcode opcode : isa::AllOpcodes)
    if (isa::infoOf(opcode).name == word)
      return kindOf(opcode);
  return parseEnumerator<InstrKind, OwnNames>(word);
}

std::string spellingOf(const Op &op) {
  const Attr *named = op.find(attr::instruction);
  return named ? named->text : op.info().spelling.str();
}

std::optional<isa::Opcode> opcodeOf(const Op &op) {
  const auto kind = op.kind == OpKind::Instr && !op.result ? op.get(attr::instruction) : std::nullopt;
  return kind ? opcodeOf(*kind) : std::nullopt;
}

bool isScalarCode(const Op &op) {
  using enum OpKind;
  return llvm::is_contained({For, If, Let, Step, LoadScalar, Check}, op.kind);
}

Op *issue(const Builder &builder, isa::Opcode opcode, Builder::Values operands, Builder::Attrs attrs) {
  attrs.insert(attrs.begin(), attr::instruction(kindOf(opcode)));
  if (opcode == isa::Opcode::GetValue)
    return builder.binder(OpKind::Instr, "element", operands, std::move(attrs));
  return builder.op(OpKind::Instr, operands, std::move(attrs));
}

Sym scalarStep(const Builder &builder, llvm::StringRef stem, ScalarOp step, Sym a, Sym b,
               std::optional<DType> dtype) {
  Builder::Attrs attrs{attr::function(step), attr::args(isUnary(step) ? Syms{a} : Syms{a, b})};
  if (dtype)
    attrs.push_back(attr::dtype(*dtype));
  return *builder.binder(OpKind::Step, stem, {}, std::move(attrs))->variable;
}

Sym defineSlot(const Builder &builder, Sym trip) {
  return scalarStep(builder, "slot", ScalarOp::And, trip, 1, DType::Bool);
}

bool definesSlot(const Op &op) {
  return op.kind == OpKind::Step && StepOp(op).function() == ScalarOp::And && StepOp(op).args()[1] == 1;
}

void refuse(const Op &op, const std::string &reason) {
  throw Error(diagnose(op.location, ErrorCode::IllegalBlock, "'" + spellingOf(op) + "' " + reason));
}

Type storageTypeOf(const Type &type) {
  Type stored{type.dtype == DType::Bool ? DType::U8 : type.dtype, type.shape, type.valid, Memory::UB};
  for (int axis : {0, 1})
    if (stored.shape[axis] == 1)
      stored.valid[axis] = 1;
  if (isColumn(type)) {
    std::swap(stored.shape[0], stored.shape[1]);
    std::swap(stored.valid[0], stored.valid[1]);
  }
  stored.shape[1] = roundUp(colsOf(stored), isa::BlockBytes / sizeOf(stored.dtype));
  return stored;
}

bool isIndexedByRows(const Op &load) {
  const Value *index = load.operands[1];
  return index->definer->kind == OpKind::Full ||
         (colsOf(index->type) == 1 && !(isColumn(index->type) && isColumn(load.result->type)));
}

int64_t slotBytesOf(const Value *storage) {
  return roundUp(bytesOf(storage->type), isa::alignmentOf(memoryOf(storage->type)));
}

Sym addressOf(Value *tile) {
  const Value *storage = storageOf(tile);
  const TileOp declaration(storage->definer);
  return declaration.address().value() + declaration.slot().value_or(0) * slotBytesOf(storage) +
         TileOp(tile->definer).offset();
}

void forEachAccess(const Op &op, isa::Opcode opcode, llvm::function_ref<void(Value *, bool)> visit) {
  const isa::FormInfo &form = isa::formOf(opcode);
  for (int i = 0; i < form.tileCount; ++i)
    visit(storageOf(op.operands[i]), form.tiles[i].role != isa::Role::Read);
  if (form.readsGm || form.writesGm)
    visit(op.operands.back(), form.writesGm);
}

} // namespace ptoc::ascend
