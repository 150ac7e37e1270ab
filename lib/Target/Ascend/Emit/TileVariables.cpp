#include "Target/Ascend/Emit/TileVariables.h"

#include "Target/Ascend/Emit/CppText.h"
#include "Target/Ascend/Isa/HeaderFaults.h"
#include "Target/Ascend/Isa/Operation.h"

namespace ptoc::isa {
namespace {

using std::to_string;

std::string templateOf(const Tile &tile) {
  switch (tile.memory) {
  case Memory::UB: return tile.linesAreColumns() ? "ColumnTile" : "VecTile";
  case Memory::L1: return tile.linesAreColumns() ? "ZnTile" : "NzTile";
  // The cube unit takes its strides from the valid extents, which only the compact layouts follow.
  case Memory::L0A: return "TileLeftCompact";
  case Memory::L0B: return "TileRightCompact";
  case Memory::L0C: break;
  }
  return "TileAccCompact";
}

std::string capacityOf(const Tile &tile) {
  return cppTypeOf(tile.type) + ", " + to_string(tile.rows) + ", " + to_string(tile.cols);
}

} // namespace

void TileVariables::closeScope(size_t mark) {
  for (; declared.size() > mark; declared.pop_back())
    inScope[declared.back()] = false;
}

std::string TileVariables::declareOperand(const Instr &instr, int operand) {
  const auto tileOf = [&](int i) -> const Tile & { return block.tiles[instr.tiles[i]]; };
  Tile tile = tileOf(operand);
  const bool isScratch = formOf(instr.op).tiles[operand].role == Role::Scratch;
  if (operand == 0 && block.constantIn(tile.validCols) == tile.cols && needsDynamicColumns(block, instr))
    return declare(tile, temporary("view"), Dynamic::Columns);
  if (const std::optional<DType> standIn = standInTypeFor(target, instr.op, tile.type))
    return declareAs(tile, *standIn);
  if (tile.memory == Memory::L1 && tile.type == DType::I16) {
    const bool isLeft = instr.op == Opcode::LoadLeftScales || instr.op == Opcode::ExtractLeftScales;
    return declareUnpaired(tile, DType::F8E8M0, isLeft, isLeft ? "LeftScalesTile" : "RightScalesTile");
  }
  if (tile.memory != Memory::UB && tile.type == PackedFloats)
    return declareUnpaired(tile, DType::F4E2M1, tile.memory != Memory::L0B && !tile.linesAreColumns(), "");
  if (instr.op == Opcode::SortRuns && operand == 2)
    return declareAs(tile, DType::U32);
  // The headers want this destination to look full, and take the number of elements from the source.
  if (infoOf(instr.op).form == Form::HalfOfLanes && operand == 0)
    return declare(tile, temporary("view"), {std::nullopt, std::nullopt}, expressions.of(tile.address));
  // The vendor's CPU simulator asks more of two instructions' tile types than the device does.
  if (instr.op == Opcode::Transpose && !isScratch) // The static valid extents must mirror each other.
    return declare(tile, temporary("view"), Dynamic::Both);
  if (instr.op == Opcode::RowSum && !isScratch && tileOf(0).rows != tileOf(1).rows) {
    tile.rows = roundUp(tileOf(1).rows, granuleOf(tileOf(0)).first); // Must be equal.
    if (tile.rows != tileOf(operand).rows)
      return declare(tile, temporary("view"));
  }
  return declareOnce(instr.tiles[operand]);
}

std::string TileVariables::declareOnce(TileId id) {
  std::string name = identifierOf(block.tiles[id].name, "tile") + "_t" + to_string(id);
  if (inScope[id])
    return name;
  inScope[id] = true;
  declared.push_back(id);
  return declare(block.tiles[id], std::move(name));
}

std::string TileVariables::declareAs(Tile tile, DType type) {
  const int64_t parts = sizeOf(tile.type) / sizeOf(type);
  std::optional<std::string> cols = dynamicExtent(tile.validCols, tile.cols, false);
  if (cols && parts > 1)
    cols = expressions.of(tile.validCols, Expressions::Level::Product) + " * " + to_string(parts);
  tile.type = type;
  tile.cols *= parts;
  return declare(tile, temporary("view"), {dynamicExtent(tile.validRows, tile.rows, false), cols},
                 expressions.of(tile.address));
}

std::string TileVariables::declareUnpaired(Tile tile, DType type, int axis, const std::string &form) {
  std::array<std::optional<std::string>, 2> extents = {expressions.of(tile.validRows),
                                                       expressions.of(tile.validCols)};
  extents[axis] =
      "2 * " + expressions.of(axis == 0 ? tile.validRows : tile.validCols, Expressions::Level::Primary);
  (axis == 0 ? tile.rows : tile.cols) *= 2;
  tile.type = type;
  return declare(tile, temporary("view"), extents, expressions.of(tile.address), form);
}

std::string TileVariables::declareScalesOf(const Tile &operand, const std::string &owner) {
  const bool isLeft = operand.memory == Memory::L0A;
  Tile tile = operand;
  tile.type = DType::F8E8M0;
  (isLeft ? tile.cols : tile.rows) /= depthOfScalePair(operand.type) / 2;
  std::array<std::optional<std::string>, 2> extents = {owner + ".GetValidRow()", owner + ".GetValidCol()"};
  extents[isLeft] = owner + (isLeft ? ".GetValidCol() / " : ".GetValidRow() / ") + to_string(ScaleGroup);
  return declare(tile, temporary("scales"), extents, "GetScaleAddr(" + owner + ".data())",
                 isLeft ? "TileLeftScaleCompact" : "TileRightScaleCompact");
}

std::string TileVariables::temporary(const char *stem) { return stem + to_string(temporaries++); }

/// Even a constant extent is dynamic unless it is the capacity: TEXPANDS takes a static one for the pitch.
std::optional<std::string> TileVariables::dynamicExtent(Reg valid, int64_t capacity, bool isForced) const {
  return !isForced && block.constantIn(valid) == capacity ? std::nullopt
                                                          : std::optional(expressions.of(valid));
}

std::string TileVariables::declare(const Tile &tile, std::string name, Dynamic forced) {
  return declare(tile, std::move(name),
                 {dynamicExtent(tile.validRows, tile.rows, forced == Dynamic::Both),
                  dynamicExtent(tile.validCols, tile.cols, forced != Dynamic::None)},
                 expressions.of(tile.address));
}

std::string TileVariables::declareStrip(const Instr &instr, int operand, const std::string &first,
                                        int64_t rows) {
  Tile tile = block.tiles[instr.tiles[operand]];
  if (formOf(instr.op).tiles[operand].extents == Extents::Row)
    return declareOperand(instr, operand);
  tile.rows = rows;
  const auto sum = [&](Reg reg) { return expressions.of(reg, Expressions::Level::Sum); };
  return declare(
      tile, temporary("strip"),
      {callOf("minInt", {to_string(rows), sum(tile.validRows) + " - " + first}),
       dynamicExtent(tile.validCols, tile.cols, operand == 0 && needsDynamicColumns(block, instr))},
      sum(tile.address) + " + " + first + " * " + to_string(tile.cols * sizeOf(tile.type)));
}

std::string TileVariables::declare(const Tile &tile, std::string name,
                                   const std::array<std::optional<std::string>, 2> &extents,
                                   const std::string &address, const std::string &form) {
  std::string parameters;
  std::vector<std::string> dynamic;
  for (const auto &[extent, capacity] :
       {std::pair(extents[0], tile.rows), std::pair(extents[1], tile.cols)}) {
    parameters += ", " + (extent ? "DYNAMIC" : to_string(capacity));
    if (extent)
      dynamic.push_back(*extent);
  }
  const std::string type = (form.empty() ? templateOf(tile) : form) + "<" + capacityOf(tile) +
                           (dynamic.empty() ? "" : parameters) + "> ";
  line(type + (dynamic.empty() ? name : callOf(name, dynamic)) + ";");
  line(callOf("TASSIGN", {name, address}) + ";");
  // A transposing extraction pads f32 to 16 along k, and the cube unit has to be told.
  if (tile.memory == Memory::L0A && tile.type == DType::F32 && tile.cols % FractalLines == 0)
    line(name + ".SetKAligned(true);");
  return name;
}

} // namespace ptoc::isa
