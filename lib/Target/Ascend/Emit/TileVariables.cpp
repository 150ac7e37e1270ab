#include "Target/Ascend/Emit/TileVariables.h"

#include "Target/Ascend/Emit/CppText.h"
#include "Target/Ascend/Isa/Narrowing.h"
#include "Target/Ascend/Isa/Operation.h"

#include <tuple>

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

std::string TileVariables::temporary(const char *stem) { return stem + to_string(temporaries++); }

std::string TileVariables::declare(const Tile &tile, std::string name, Dynamic forced) {
  // Even a constant extent is dynamic unless it is the capacity: TEXPANDS takes a static one for the pitch.
  std::string extents;
  std::vector<std::string> dynamic;
  for (auto [valid, capacity, isForced] : {std::tuple(tile.validRows, tile.rows, forced == Dynamic::Both),
                                           std::tuple(tile.validCols, tile.cols, forced != Dynamic::None)}) {
    const bool isWhole = !isForced && block.constantIn(valid) == capacity;
    extents += ", " + (isWhole ? to_string(capacity) : "DYNAMIC");
    if (!isWhole)
      dynamic.push_back(expressions.of(valid));
  }
  const std::string type =
      templateOf(tile) + "<" + capacityOf(tile) + (dynamic.empty() ? "" : extents) + "> ";
  line(type + (dynamic.empty() ? name : callOf(name, dynamic)) + ";");
  line(callOf("TASSIGN", {name, expressions.of(tile.address)}) + ";");
  // A transposing extraction pads f32 to 16 along k, and the cube unit has to be told.
  if (tile.memory == Memory::L0A && tile.type == DType::F32 && tile.cols % FractalLines == 0)
    line(name + ".SetKAligned(true);");
  return name;
}

std::string TileVariables::declarePadded(const Instr &instr) {
  const Tile &tile = block.tiles[instr.tiles[0]];
  std::string name = temporary("padded");
  line("PaddedTile<" + capacityOf(tile) + enumerator(", PadValue::", PadValueNames, instr.pad) + "> " + name +
       ";");
  line(callOf("TASSIGN", {name, expressions.of(tile.address)}) + ";");
  return name;
}

} // namespace ptoc::isa
