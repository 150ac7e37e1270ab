// select-instructions: turns operations on values into instructions on storage. It chooses each tile's
// layout, and adds the scratch that an instruction needs.
//
//   %0 = load %x : f32[16, 64]         %0 = instr op="tile" : ub f32[16, 64]
//                                      instr %0, %x op="LoadVec"
//   %1 = load %row : f32[1, 64]        %1 = instr op="tile" : ub f32[1, 64]
//                                =>    instr %1, %row op="LoadVec"
//   %2 = sub %0, %1                    %2 = instr op="tile" : ub f32[16, 64]
//                                      instr %2, %0, %1 op="ColExpandSub"
//   store %2, %y                       instr %2, %y op="StoreVec"
//
// Arithmetic.cpp and Transfers.cpp choose the instructions of those two families.
#include "Target/Ascend/Lower/Select/Selector.h"

#include "Target/Ascend/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

void setLayout(Op &declaration, isa::Layout layout) {
  if (layout != isa::Layout::RowMajor)
    declaration.set(attr::layout(layout));
}

} // namespace

void Selector::rewrite(Region &region) {
  for (Op *op : std::exchange(region, {})) {
    for (Region &nested : op->regions)
      rewrite(nested);
    builder = Builder(block, region).like(*op);
    builder.hint = {};
    if (!op->regions.empty() || isScalarCode(*op))
      region.push_back(op);
    else
      select(*op);
  }
}

void Selector::select(const Op &op) {
  const bool isOnCube = block.core == Core::Cube;
  if (op.result && (op.result->type.memory != Memory::UB) != isOnCube)
    refuse(op, "gives a tile in a memory that this core lacks");
  switch (op.kind) {
  case OpKind::Load: return isOnCube ? loadCubeOperand(op) : selectLoad(op);
  case OpKind::LoadPaged:
  case OpKind::LoadNz:
    if (!isOnCube)
      refuse(op, "runs only on a cube core");
    return op.kind == OpKind::LoadNz ? loadNzOperand(op) : loadPagedOperand(op);
  case OpKind::Store: return selectStore(op);
  case OpKind::Signal:
  case OpKind::Await: return selectMeeting(op);
  case OpKind::Copy: return selectCopy(op);
  case OpKind::MatmulInto: return selectProduct(op);
  case OpKind::Variable: tiles[op.result] = isOnCube ? declareOnCube(op) : declareResult(op); return;
  default: break;
  }
  if (isOnCube && op.kind != OpKind::Cast)
    refuse(op, "cannot run on a cube core");
  if (isOnCube)
    tiles[op.result] = tileOf(op.operands[0]); // The store converts.
  else if (op.kind == OpKind::LoadIndexed)
    selectIndexedLoad(op);
  else if (op.kind == OpKind::Instr)
    selectPseudo(op);
  else if (op.kind != OpKind::Full)
    selectArithmetic(op);
}

void Selector::selectMeeting(const Op &op) {
  // Loads and stores end on different pipes, so each has a flag.
  const isa::Pipe pipeOfFlag[] = {isa::Pipe::MTE2,
                                  block.core == Core::Cube ? isa::Pipe::FIX : isa::Pipe::MTE3};
  const bool signals = op.kind == OpKind::Signal;
  for (const auto [flag, pipe] : llvm::enumerate(pipeOfFlag))
    issue(builder, signals ? Opcode::SignalGroup : Opcode::WaitGroup, {},
          {attr::from(signals ? pipe : isa::Pipe::S), attr::args(Sym(flag))});
}

void Selector::selectPseudo(const Op &op) {
  Value *x = op.operands[0];
  if (isInstr(op, InstrKind::Stretch)) {
    // A value that never changes needs no copy to have fewer valid elements.
    const Type stored = storageTypeOf(op.result->type);
    if (spreadOf(x, op.result->type) == Spread::Same && x->definer->kind != OpKind::Variable)
      tiles[op.result] = withValid(tileOf(x), stored.valid[0], stored.valid[1]);
    else
      stretchInto(declareResult(op), x, op.result->type);
    return;
  }
  Value *tile = tileOf(x);
  if (isInstr(op, InstrKind::Gather)) {
    Value *positions = stretched(op.operands[1], op.result->type);
    Value *picked = declareResult(op);
    // Each row of a gather has a start-up of its own.
    if (rowsOf(picked->type) > 1 && picked->type.valid[1] == picked->type.shape[1] &&
        positions->type.shape == picked->type.shape)
      emit(Opcode::Gather, {asOneRow(picked), tile, asOneRow(positions)});
    else
      emit(Opcode::Gather, {picked, tile, positions});
    return;
  }
  if (isInstr(op, InstrKind::Bitcast)) {
    tiles[op.result] = alias(tile, tile->type.withDType(op.result->type.dtype));
    return;
  }
  const Sym position =
      Instruction(op).row() * (isColumn(x->type) ? 1 : colsOf(tile->type)) + Instruction(op).col();
  if (isInstr(op, InstrKind::Set))
    emit(Opcode::SetValue, {tile}, {attr::args(Syms{position, Instruction(op).value()})});
  else
    emit(Opcode::GetValue, {tile}, {attr::args(Syms{position}), attr::dtype(x->type.dtype)})->variable =
        op.variable;
}

Value *Selector::declare(Type type, llvm::StringRef name, isa::Layout layout) {
  Value *tile = builder.value(OpKind::Instr, {}, std::move(type),
                              {attr::instruction(InstrKind::Tile), attr::name(name)});
  setLayout(*tile->definer, layout);
  return tile;
}

Value *Selector::declareResult(const Op &op) {
  Value *tile = declare(storageTypeOf(op.result->type), spellingOf(op));
  return tiles[op.result] = tile;
}

Value *Selector::alias(Value *tile, Type type, Sym offset, std::optional<isa::Layout> layout) {
  const TileOp source(tile->definer);
  Value *made =
      builder.value(OpKind::Instr, {storageOf(tile)}, std::move(type), {attr::instruction(InstrKind::Alias)});
  offset = offset + source.offset();
  if (offset != 0)
    made->definer->set(attr::offset(offset));
  setLayout(*made->definer, layout.value_or(source.layout()));
  return made;
}

Value *Selector::withValid(Value *tile, Sym rows, Sym cols) {
  Type type = tile->type;
  type.valid = {rows, cols};
  return type == tile->type ? tile : alias(tile, type);
}

Value *Selector::rowOf(Value *tile, Sym row) {
  if (rowsOf(tile->type) == 1)
    return tile;
  Type type = tile->type;
  type.shape[0] = type.valid[0] = 1;
  return alias(tile, type, row * bytesOf(type));
}

Value *Selector::asOneRow(Value *tile) {
  const Type &type = tile->type;
  return alias(tile, {type.dtype, {1, product(type.shape)}, {1, product(type.valid)}, Memory::UB});
}

Value *Selector::asColumn(Value *tile, Sym rows) {
  return alias(tile, {tile->type.dtype, {tile->type.shape[1], 1}, {rows, 1}, Memory::UB}, 0,
               isa::Layout::ColMajor);
}

Op *Selector::emit(Opcode opcode, llvm::ArrayRef<Value *> given, Attrs attrs) {
  const isa::FormInfo &form = isa::formOf(opcode);
  llvm::SmallVector<Value *, isa::MaxTiles> operands(given);
  if (form.tiles[form.tileCount - 1].role == isa::Role::Scratch) {
    const Type &main = operands[form.main]->type;
    const isa::Tile least =
        isa::scratchFor(opcode, {.type = main.dtype, .rows = rowsOf(main), .cols = colsOf(main)});
    Type type = Type::whole(least.type, {least.rows, least.cols}, Memory::UB);
    if (form.tiles[form.tileCount - 1].extents == isa::Extents::Same)
      type.valid = main.valid;
    operands.push_back(declare(type, "scratch"));
  }
  return issue(builder, opcode, operands, std::move(attrs));
}

void selectInstructions(Function &block) {
  requireForm(block, Form::Legal);
  Selector(block).rewrite(block.body);
}

} // namespace ptoc::ascend
