#pragma once

#include "Target/Ascend/Isa/Operation.h"

namespace ptoc::isa {

/// Builds a one-block program by hand. The n-th instruction comes from line n of "test.pto".
struct TestKernel {
  explicit TestKernel(CoreKind core = CoreKind::Vector) {
    block.name = "test";
    block.core = core;
    block.begin = variable();
    block.end = variable();
  }

  Reg add(RegisterInfo info) {
    block.registers.push_back(std::move(info));
    return block.registers.size() - 1;
  }
  Reg variable(std::string name = "", bool isFloat = false) {
    return add({0, false, isFloat, std::move(name)});
  }
  Reg number(int64_t value) { return add({value, true}); }
  Reg real(float value) { return add({floatToWord(value), true, true}); }
  Reg compute(ScalarOp op, Reg a, Reg b) {
    const Reg result = variable("", givesFloat(op));
    block.body.emplace_back(ScalarInstr{op, result, a, b});
    return result;
  }

  /// Places a tile after the others.
  TileId place(Tile tile, int64_t validRows, int64_t validCols) {
    int64_t &top = tops[static_cast<int>(tile.memory)];
    tile.validRows = number(validRows);
    tile.validCols = number(validCols);
    tile.address = number(top);
    top += roundUp(tile.bytes(), alignmentOf(tile.memory));
    block.tiles.push_back(tile);
    return block.tiles.size() - 1;
  }
  /// A tile with the least legal capacity, or with multiples of 32 outside UB.
  TileId tile(DType type, int64_t rows, int64_t cols, Layout layout = Layout::RowMajor,
              Memory memory = Memory::UB) {
    const auto [rowStep, colStep] =
        memory == Memory::UB ? granuleOf({memory, type, layout}) : std::pair<int64_t, int64_t>(32, 32);
    return place({memory, type, layout, roundUp(rows, rowStep), roundUp(cols, colStep)}, rows, cols);
  }
  /// The same bytes with other valid extents.
  TileId alias(TileId id, int64_t rows, int64_t cols) {
    Tile tile = block.tiles[id];
    tile.validRows = number(rows);
    tile.validCols = number(cols);
    block.tiles.push_back(tile);
    return block.tiles.size() - 1;
  }

  uint32_t buffer() {
    block.buffers.emplace_back("data");
    return block.buffers.size() - 1;
  }

  void issue(Instr instr) {
    instr.origin.point = points.size();
    points.push_back({"test.pto", instr.origin.point + 1, 1, std::string(infoOf(instr.op).name)});
    block.body.emplace_back(std::move(instr));
  }
  /// A load or a store of densely packed lines.
  Instr transfer(Opcode op, TileId id, uint32_t buffer, std::optional<Reg> offset = std::nullopt) {
    const Tile &tile = block.tiles[id];
    const GmAxis axis = tile.linesAreColumns() ? GmAxis{tile.validCols, tile.validRows}
                                               : GmAxis{tile.validRows, tile.validCols};
    return {op, {id}, {}, {buffer, tile.type, offset ? *offset : number(0), {axis}}};
  }
  void flag(Opcode op, Pipe from, Pipe to, Reg id) {
    issue({.op = op, .scalars = {id}, .from = from, .to = to});
  }
  void handOver(Pipe from, Pipe to, std::optional<Reg> id = std::nullopt) {
    for (Opcode op : {Opcode::SetFlag, Opcode::WaitFlag})
      flag(op, from, to, id ? *id : number(1));
  }
  void barrier(Pipe pipe = Pipe::All) { issue({.op = Opcode::Barrier, .from = pipe}); }

  /// What `fill` adds to the kernel, as a body of its own.
  Body nested(auto fill) {
    Body outer;
    std::swap(outer, block.body);
    fill();
    std::swap(outer, block.body);
    return outer;
  }
  void loop(Reg begin, Reg end, auto fill) {
    const Reg index = variable("i"), step = number(1);
    Body body = nested([&] { fill(index); });
    block.body.emplace_back(Loop{index, begin, end, step, std::move(body)});
  }

  Program program() const { return {target, {block}, points, {}, {{block.name, {0}}}}; }

  TargetKind target = TargetKind::A2A3;
  Block block;
  std::vector<SourcePoint> points;
  std::array<int64_t, MemoryCount> tops{};
};

/// The diagnostic that `action` throws; one with an empty message if it throws none.
Diagnostic diagnosticOf(auto action) {
  try {
    action();
  } catch (const Error &error) {
    return error.diagnostic();
  }
  return {ErrorCode::CompilerBug, ""};
}

} // namespace ptoc::isa
