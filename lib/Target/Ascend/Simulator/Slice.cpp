#include "Target/Ascend/Simulator/Slice.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace ptoc::sim {
namespace {

using namespace isa;

/// Sets of marks that only grow, until a sweep adds none.
class Fixpoint {
public:
  void mark(std::vector<bool> &set, size_t member) {
    grew |= !set[member];
    set[member] = true;
  }
  void repeat(auto sweep) {
    do {
      grew = false;
      sweep();
    } while (grew);
  }

private:
  bool grew = false;
};

/// Bounds on a register that is not negative, as the parts of an on-chip address are.
struct Bounds {
  static constexpr int64_t Limit = 1 << 30;
  int64_t low, high;
};

std::optional<Bounds> boundsOf(ScalarOp op, std::optional<Bounds> a, std::optional<Bounds> b) {
  if (op == ScalarOp::Less || op == ScalarOp::Equal)
    return Bounds{0, 1};
  if (b && (op == ScalarOp::Mod || op == ScalarOp::And))
    return Bounds{0, std::max<int64_t>(0, b->high - (op == ScalarOp::Mod))};
  if (!a || !b || (op != ScalarOp::Add && op != ScalarOp::Mul))
    return std::nullopt;
  const Bounds result{applyScalar(op, a->low, b->low), applyScalar(op, a->high, b->high)};
  return result.high < Bounds::Limit ? std::optional(result) : std::nullopt;
}

/// Works backwards through one block, from what steers it and from the buffers that others want of it.
class BlockSlicer {
public:
  BlockSlicer(const Block &block, const Machine &machine, Slice &slice)
      : block(block), slice(slice), wanted(block.buffers.size()), loaded(wanted),
        registers(block.registers.size()), bounds(block.registers.size()) {
    for (int memory = 0; memory < MemoryCount; ++memory)
      onChip[memory].resize(machine.memoryBytes[memory] / BlockBytes);
    for (Reg reg = 0; reg < bounds.size(); ++reg)
      if (const int64_t value = block.constantIn(reg).value_or(-1); value >= 0 && value < Bounds::Limit)
        bounds[reg] = {value, value};
    survey(block.body);
    settle();
  }

  void want(size_t buffer) {
    if (wanted[buffer])
      return;
    wanted[buffer] = true;
    settle();
  }
  bool needsBuffer(size_t buffer) const { return loaded[buffer]; }
  bool needsScalar(size_t scalar) const { return registers[block.scalars[scalar]]; }

private:
  void need(const std::vector<Reg> &some) {
    for (Reg reg : some)
      fixpoint.mark(registers, reg);
  }

  void survey(const Body &body) {
    for (const Statement &statement : body) {
      std::visit([this](const auto &action) { survey(action); }, statement);
      statements.push_back(&statement);
    }
  }
  void survey(const ScalarInstr &instr) {
    bounds[instr.result] = boundsOf(instr.op, bounds[instr.a], bounds[instr.b]);
  }
  void survey(const Loop &loop) {
    need({loop.begin, loop.end, loop.step});
    if (bounds[loop.begin] && bounds[loop.end])
      bounds[loop.index] = {bounds[loop.begin]->low, bounds[loop.end]->high};
    survey(loop.body);
  }
  void survey(const Branch &branch) {
    need({branch.condition});
    survey(branch.then);
    survey(branch.otherwise);
  }
  void survey(const Check &check) {
    need({check.condition});
    need(check.arguments);
  }
  void survey(const Instr &instr) {
    const FormInfo &form = formOf(instr.op);
    for (TileId id : instr.tiles)
      need({block.tiles[id].validRows, block.tiles[id].validCols, block.tiles[id].address});
    for (int i = 0; i < form.scalarCount; ++i)
      if (i != form.valueScalar)
        need({instr.scalars[i]});
    if (instr.op == Opcode::LoadScalar)
      need({instr.gm.offset});
    for (GmAxis axis : instr.gm.axes)
      if (form.readsGm || form.writesGm)
        need({instr.gm.offset, axis.extent, axis.stride});
  }

  /// The numbers of the 32-byte blocks that a tile may take.
  auto blocksOf(const Tile &tile) const {
    const int64_t count = std::ssize(onChip[static_cast<int>(tile.memory)]);
    const Bounds address = bounds[tile.address].value_or(Bounds{0, Bounds::Limit});
    const int64_t end = std::min(count, ceilDiv(address.high + tile.bytes(), BlockBytes));
    return std::views::iota(std::min(address.low / BlockBytes, end), end);
  }

  bool matters(const Instr &instr) const {
    const FormInfo &form = formOf(instr.op);
    if (instr.op == Opcode::GetValue || instr.op == Opcode::LoadScalar)
      return registers[instr.result];
    if (form.writesGm)
      return wanted[instr.gm.buffer];
    if (form.tileCount == 0)
      return false;
    const Tile &result = block.tiles[instr.tiles[0]];
    const std::vector<bool> &needed = onChip[static_cast<int>(result.memory)];
    return std::ranges::any_of(blocksOf(result), [&](int64_t each) { return needed[each]; });
  }

  void include(const Instr &instr) {
    const FormInfo &form = formOf(instr.op);
    slice.instrs.insert(&instr);
    need(instr.scalars);
    if (form.readsGm || instr.op == Opcode::LoadScalar)
      loaded[instr.gm.buffer] = true;
    for (int i = 0; i < form.tileCount; ++i)
      if (const OperandInfo &info = form.tiles[i]; info.role == Role::Read || info.role == Role::Update)
        for (int64_t each : blocksOf(block.tiles[instr.tiles[i]]))
          fixpoint.mark(onChip[static_cast<int>(info.memory)], each);
  }

  void settle() {
    fixpoint.repeat([this] {
      for (const Statement *statement : statements | std::views::reverse) {
        if (const auto *scalar = std::get_if<ScalarInstr>(statement); scalar && registers[scalar->result])
          need({scalar->a, scalar->b});
        if (const auto *instr = std::get_if<Instr>(statement);
            instr && !slice.instrs.contains(instr) && matters(*instr))
          include(*instr);
      }
    });
  }

  const Block &block;
  Slice &slice;
  Fixpoint fixpoint;
  std::vector<const Statement *> statements;
  std::vector<bool> wanted, loaded; ///< By buffer: its stores matter; a load of it does.
  std::vector<bool> registers;
  std::array<std::vector<bool>, MemoryCount> onChip;
  std::vector<std::optional<Bounds>> bounds;
};

class KernelSlicer {
public:
  KernelSlicer(const Program &program, const control::Program &control) : program(program) {
    slice.buffers.resize(control.bufferCount);
    // Nearly every integer of a control program steers something, so only floats are traced.
    for (const RegisterInfo &reg : control.registers)
      registers.push_back(!reg.isFloat);
    control::forEachStatement(control.body,
                              [&](const control::Statement &each) { statements.push_back(&each); });
  }

  Slice run() && {
    fixpoint.repeat([this] {
      for (const control::Statement *statement : statements | std::views::reverse)
        std::visit([this](const auto &action) { trace(action); }, statement->action);
    });
    return std::move(slice);
  }

private:
  void trace(const auto &) {}
  void trace(const ScalarInstr &instr) {
    if (registers[instr.result])
      for (Reg reg : {instr.a, instr.b})
        fixpoint.mark(registers, reg);
  }
  void trace(const control::ReadScalar &read) {
    if (registers[read.result])
      fixpoint.mark(slice.buffers, read.buffer);
  }
  void trace(const control::Exchange &exchange) {
    if (slice.buffers[exchange.target])
      fixpoint.mark(slice.buffers, exchange.source);
    if (exchange.counts)
      fixpoint.mark(slice.buffers, *exchange.counts);
  }
  void trace(const control::Call &call) {
    for (uint32_t block : program.tasks[call.task].blocks)
      trace(call, block);
  }
  void trace(const control::Call &call, uint32_t number) {
    BlockSlicer &block =
        blocks.try_emplace(number, program.blocks[number], machineFor(program.target), slice).first->second;
    for (size_t i = 0; i < call.buffers.size(); ++i)
      if (slice.buffers[call.buffers[i]])
        block.want(i);
    for (size_t i = 0; i < call.buffers.size(); ++i)
      if (block.needsBuffer(i))
        fixpoint.mark(slice.buffers, call.buffers[i]);
    for (size_t i = 0; i < call.scalars.size(); ++i)
      if (block.needsScalar(i))
        fixpoint.mark(registers, call.scalars[i]);
  }

  const Program &program;
  Slice slice;
  Fixpoint fixpoint;
  std::vector<const control::Statement *> statements;
  std::vector<bool> registers;
  std::map<uint32_t, BlockSlicer> blocks;
};

} // namespace

Slice sliceForTiming(const Program &program, const control::Program &control) {
  return KernelSlicer(program, control).run();
}

} // namespace ptoc::sim
