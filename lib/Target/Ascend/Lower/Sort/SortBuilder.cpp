#include "Target/Ascend/Lower/Sort/SortBuilder.h"

#include "Target/Ascend/Isa/Program.h"

namespace ptoc::ascend {

void SortBuilder::grid(Sym count, llvm::ArrayRef<Value *> buffers, llvm::function_ref<void(Sym)> body) {
  Op *made = builder.binder(OpKind::Grid, "trip", {}, {attr::count(count), attr::core(Core::Vector)});
  for (Value *buffer : buffers)
    builder.into(made->regions[1]).op(OpKind::Touch, {buffer}, {attr::write(true)});
  const Builder outer = std::exchange(builder, builder.into(made->body()));
  body(*made->variable);
  builder = outer;
}

Sym SortBuilder::named(llvm::StringRef name, Sym value) const {
  return value.isConstant() ? value : *builder.binder(OpKind::Let, name, {}, {attr::value(value)})->variable;
}

Value *SortBuilder::declare(llvm::StringRef name, DType dtype, int64_t rows, int64_t cols) const {
  return builder.value(OpKind::Instr, {},
                       Type::whole(dtype, {rows, roundUp(cols, isa::BlockBytes / sizeOf(dtype))}, Memory::UB),
                       {attr::instruction(InstrKind::Tile), attr::name(name)});
}

Value *SortBuilder::alias(Value *storage, Type type, Sym offset) const {
  type.memory = Memory::UB;
  Builder::Attrs attrs{attr::instruction(InstrKind::Alias)};
  if (offset != 0)
    attrs.push_back(attr::offset(offset * sizeOf(storage->type.dtype)));
  return builder.value(OpKind::Instr, {storage}, std::move(type), std::move(attrs));
}

Value *SortBuilder::withValid(Value *storage, Sym rows, Sym cols) const {
  return alias(storage, {storage->type.dtype, storage->type.shape, {rows, cols}});
}

Value *SortBuilder::flat(Value *storage, DType dtype, Sym valid) const {
  return alias(storage, {dtype, {1, product(storage->type.shape)}, {1, valid}});
}

Op *SortBuilder::emit(Opcode opcode, llvm::ArrayRef<Value *> given, llvm::ArrayRef<Sym> scalars) const {
  llvm::SmallVector<Value *, isa::MaxTiles> operands(given);
  if (const isa::FormInfo &form = isa::formOf(opcode); std::ssize(given) < form.tileCount) {
    const Type &main = given[form.main]->type;
    const isa::Tile least =
        isa::scratchFor(opcode, {.type = main.dtype, .rows = rowsOf(main), .cols = colsOf(main)});
    operands.push_back(declare("scratch", least.type, least.rows, least.cols));
  }
  return issue(builder, opcode, operands,
               scalars.empty() ? Builder::Attrs{} : Builder::Attrs{attr::args(scalars)});
}

Sym SortBuilder::get(Value *tile, Sym index) const {
  return *issue(builder, Opcode::GetValue, {tile}, {attr::args(index), attr::dtype(tile->type.dtype)})
              ->variable;
}

void SortBuilder::set(Value *tile, Sym index, Sym value) const {
  emit(Opcode::SetValue, {tile}, {index, value});
}

void SortBuilder::transfer(Opcode opcode, Value *tile, Value *buffer, Sym offset,
                           std::optional<Sym> stride) const {
  issue(builder, opcode, {tile, buffer},
        {attr::offset(offset), attr::stride(stride.value_or(tile->type.shape[1]))});
}

Value *SortBuilder::loadRow(DType dtype, int64_t capacity, Sym valid, Value *buffer, Sym offset) const {
  Value *row = withValid(declare("load", dtype, 1, capacity), 1, valid);
  transfer(Opcode::LoadVec, row, buffer, offset);
  return row;
}

} // namespace ptoc::ascend
