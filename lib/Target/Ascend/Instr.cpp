#include "Target/Ascend/Instr.h"

namespace ptoc::ascend {

std::optional<isa::Opcode> opcodeOf(const Op &op) {
  if (op.kind != OpKind::Instr || op.result)
    return std::nullopt;
  const std::string_view name = op.text("op");
  for (isa::Opcode opcode : isa::AllOpcodes)
    if (isa::infoOf(opcode).name == name)
      return opcode;
  return std::nullopt;
}

Op *issue(const Builder &builder, isa::Opcode opcode, Builder::Values operands, Builder::Attrs attrs) {
  attrs.insert(attrs.begin(), {"op", llvm::StringRef(isa::infoOf(opcode).name)});
  if (opcode == isa::Opcode::GetValue)
    return builder.binder(OpKind::Instr, "element", operands, std::move(attrs));
  return builder.op(OpKind::Instr, operands, std::move(attrs));
}

Sym scalarStep(const Builder &builder, llvm::StringRef stem, ScalarOp step, Sym a, Sym b,
               std::optional<DType> dtype) {
  Builder::Attrs attrs{{"op", pseudo::Scalar},
                       {"fn", llvm::StringRef(nameOf(step))},
                       {"args", isUnary(step) ? Syms{a} : Syms{a, b}}};
  if (dtype)
    attrs.emplace_back("dtype", llvm::StringRef(nameOf(*dtype)));
  return *builder.binder(OpKind::Instr, stem, {}, std::move(attrs))->variable;
}

Sym defineSlot(const Builder &builder, Sym trip) {
  return scalarStep(builder, "slot", ScalarOp::And, trip, 1, DType::Bool);
}

bool definesSlot(const Op &op) {
  return isInstr(op, pseudo::Scalar) && parseScalarOp(op.text("fn")) == ScalarOp::And &&
         op.list("args")[1] == 1;
}

void refuse(const Op &op, const std::string &reason) {
  const llvm::StringRef name = op.kind == OpKind::Instr ? op.text("op") : llvm::StringRef(op.info().spelling);
  throw Error(diagnose(op.location, ErrorCode::IllegalBlock, "'" + name.str() + "' " + reason));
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
  const Op &declaration = *storage->definer;
  const Sym slot = declaration.find("slot") ? declaration.sym("slot") : 0;
  const Sym offset = tile->definer->find("offset") ? tile->definer->sym("offset") : 0;
  return declaration.sym("address") + slot * slotBytesOf(storage) + offset;
}

void forEachAccess(const Op &op, isa::Opcode opcode, llvm::function_ref<void(Value *, bool)> visit) {
  const isa::FormInfo &form = isa::formOf(opcode);
  for (int i = 0; i < form.tileCount; ++i)
    visit(storageOf(op.operands[i]), form.tiles[i].role != isa::Role::Read);
  if (form.readsGm || form.writesGm)
    visit(op.operands.back(), form.writesGm);
}

} // namespace ptoc::ascend
