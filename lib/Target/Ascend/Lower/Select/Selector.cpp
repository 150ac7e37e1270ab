#include "Target/Ascend/Lower/Select/Selector.h"

#include "Target/Ascend/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

void setLayout(Op &declaration, isa::Layout layout) {
  if (layout != isa::Layout::RowMajor)
    declaration.set({"layout", llvm::StringRef(isa::LayoutNames[static_cast<int>(layout)])});
}

} // namespace

void Selector::rewrite(Region &region) {
  for (Op *op : std::exchange(region, {})) {
    for (Region &nested : op->regions)
      rewrite(nested);
    builder = Builder(block, region).like(*op);
    builder.hint = {};
    if (!op->regions.empty() || op->kind == OpKind::Let || isInstr(*op, pseudo::Scalar) ||
        isCrossCoreFlag(*op))
      region.push_back(op);
    else
      select(*op);
  }
}

void Selector::select(const Op &op) {
  const bool isOnCube = block.core == "cube";
  if (op.result && (op.result->type.memory != Memory::UB) != isOnCube)
    refuse(op, "gives a tile in a memory that this core lacks");
  switch (op.kind) {
  case OpKind::Load: return isOnCube ? loadCubeOperand(op) : selectLoad(op);
  case OpKind::Store: return selectStore(op);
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

void Selector::selectPseudo(const Op &op) {
  Value *x = op.operands[0];
  if (isInstr(op, pseudo::Stretch)) {
    // A value that never changes needs no copy to have fewer valid elements.
    const Type stored = storageTypeOf(op.result->type);
    if (spreadOf(x, op.result->type) == Spread::Same && x->definer->kind != OpKind::Variable)
      tiles[op.result] = withValid(tileOf(x), stored.valid[0], stored.valid[1]);
    else
      stretchInto(declareResult(op), x, op.result->type);
    return;
  }
  Value *tile = tileOf(x);
  if (isInstr(op, pseudo::Gather)) {
    Value *positions = stretched(op.operands[1], op.result->type);
    emit(Opcode::Gather, {declareResult(op), tile, positions});
    return;
  }
  if (isInstr(op, pseudo::Bitcast)) {
    tiles[op.result] = alias(tile, tile->type.withDType(op.result->type.dtype));
    return;
  }
  const Sym position = op.sym("row") * (isColumn(x->type) ? 1 : colsOf(tile->type)) + op.sym("col");
  if (isInstr(op, pseudo::Set))
    emit(Opcode::SetValue, {tile}, {{"args", Syms{position, op.sym("value")}}});
  else
    emit(Opcode::GetValue, {tile},
         {{"args", Syms{position}}, {"dtype", llvm::StringRef(nameOf(x->type.dtype))}})
        ->variable = op.variable;
}

Value *Selector::declare(Type type, llvm::StringRef name, isa::Layout layout) {
  Value *tile = builder.value(OpKind::Instr, {}, std::move(type), {{"op", pseudo::Tile}, {"name", name}});
  setLayout(*tile->definer, layout);
  return tile;
}

Value *Selector::declareResult(const Op &op) {
  const llvm::StringRef name = op.kind == OpKind::Instr ? op.text("op") : llvm::StringRef(op.info().spelling);
  Value *tile = declare(storageTypeOf(op.result->type), name);
  return tiles[op.result] = tile;
}

Value *Selector::alias(Value *tile, Type type, Sym offset, std::optional<isa::Layout> layout) {
  const Op &source = *tile->definer;
  Value *made = builder.value(OpKind::Instr, {storageOf(tile)}, std::move(type), {{"op", pseudo::Alias}});
  offset = source.find("offset") ? offset + source.sym("offset") : offset;
  if (offset != 0)
    made->definer->set({"offset", offset});
  setLayout(*made->definer, layout.value_or(enumeratorIn<isa::Layout>(source, "layout", isa::LayoutNames)));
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
