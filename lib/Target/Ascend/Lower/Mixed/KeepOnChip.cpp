// Moves what only one half uses, such as running totals, from GM to UB. Its DMAs become copies on chip.
#include "Passes/Rewriting.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using isa::Opcode;

Region usersOf(const Region &region, const Value *buffer) {
  Region users;
  walk(region, [&](Op &op) {
    if (op.kind != OpKind::Touch && llvm::is_contained(op.operands, buffer))
      users.push_back(&op);
  });
  return users;
}

/// Whether, in every call of `task`, that argument is a fresh temporary which nothing else uses.
bool isScratch(const Program &program, const Task &task, size_t argument) {
  bool holds = true;
  for (const auto &kernel : program.kernels)
    walkRegions(kernel->body, [&](Region &region) {
      for (const Op *op : region)
        if (op->kind == OpKind::Call && CallOp(op).callee() == task.name)
          holds &= llvm::is_contained(region, op->operands[argument]->definer) &&
                   usersOf(region, op->operands[argument]).size() == 1;
    });
  return holds;
}

class Mover {
public:
  Mover(Function &block, const isa::Machine &machine)
      : block(block), room(machine.usableBytesOf(isa::Memory::UB)), group(*block.body.back()->variable),
        half(*block.half()) {}

  void tryToMove(const Value *buffer) {
    const Region dmas = usersOf(block.body, buffer);
    const std::optional<int64_t> bytes = bytesSpanned(dmas);
    if (!bytes || !llvm::all_of(dmas, [&](const Op *dma) { return staysInOwnPart(*dma); }))
      return;
    std::vector<std::pair<Region *, Region>> before;
    walkRegions(block.body, [&](Region &region) { before.emplace_back(&region, region); });

    Value *home = Builder(block, block.body)
                      .like(*dmas[0])
                      .value(OpKind::Instr, {}, Type::whole(DType::I32, {1, *bytes / 4}, Memory::UB),
                             {attr::instruction(InstrKind::Tile), attr::name("kept")});
    std::ranges::rotate(block.body, block.body.end() - 1);
    walkRegions(block.body, [&](Region &region) {
      rewriteEach(block, region, [&](Op &op, const Builder &builder) {
        const bool isReplaced = llvm::is_contained(dmas, &op);
        if (isReplaced)
          buildCopy(builder, op, home);
        return isReplaced;
      });
    });
    if (bytesNeeded(block, isa::Memory::UB) > room)
      for (auto &[region, ops] : before)
        *region = std::move(ops);
  }

private:
  static int64_t elementBytesOf(const Op &dma) { return sizeOf(dma.operands[0]->type.dtype); }

  /// Where, in bytes, a DMA starts in the part of the buffer that belongs to its group and half.
  Sym ownOffsetOf(const Op &dma) const {
    Sym offset = Instruction(dma).offset();
    for (const auto &[coefficient, atom] : termsOf(Instruction(dma).offset()))
      if (atom == group || atom == half)
        offset = offset - atom * coefficient;
    return offset * elementBytesOf(dma);
  }
  Sym baseOf(const Op &dma) const {
    return Instruction(dma).offset() * elementBytesOf(dma) - ownOffsetOf(dma);
  }

  /// What one half hands to the other has to pass through GM.
  bool staysInOwnPart(const Op &dma) const {
    const Type &tile = dma.operands[0]->type;
    for (const auto &[partElements, atom] : termsOf(Instruction(dma).offset())) {
      const Sym elements = (tile.valid[0] - 1) * colsOf(tile) + tile.valid[1];
      if (atom == half)
        return provablyLessOrEqual(ownOffsetOf(dma) + elements * elementBytesOf(dma),
                                   partElements * elementBytesOf(dma));
    }
    bool isInFirstHalf = false;
    walk(block.body, [&](const Op &op) {
      if (op.kind == OpKind::If && IfOp(op).condition() == equalTo(half, 0))
        walk(op.body(), [&](const Op &nested) { isInFirstHalf |= &nested == &dma; });
    });
    return isInFirstHalf;
  }

  /// None unless each DMA moves a window that lies in GM as its tile does in UB.
  std::optional<int64_t> bytesSpanned(const Region &dmas) const {
    int64_t bytes = 0;
    for (const Op *dma : dmas) {
      const Type &tile = dma->operands[0]->type;
      const Sym offset = ownOffsetOf(*dma);
      const bool hasPitch = rowsOf(tile) == 1 || Instruction(dma).stride() == colsOf(tile);
      if (!hasPitch || !llvm::is_contained({2, 4}, elementBytesOf(*dma)) ||
          TileOp(dma->operands[0]->definer).layout() != isa::Layout::RowMajor ||
          baseOf(*dma) != baseOf(*dmas[0]) || !provablyDivisible(offset, isa::BlockBytes) ||
          offset.range().low < 0 || offset.range().high > room)
        return std::nullopt;
      bytes = std::max(bytes, roundUp(offset.range().high + bytesOf(tile), isa::BlockBytes));
    }
    return dmas.empty() ? std::nullopt : std::optional(bytes);
  }

  void buildCopy(const Builder &builder, const Op &dma, Value *home) const {
    Value *tile = dma.operands[0];
    const bool loads = opcodeOf(dma) == Opcode::LoadVec;
    // A move is quicker, but clobbers the rest of each row's last block, as only a load may.
    const bool moves = loads || provablyDivisible(tile->type.valid[1] * elementBytesOf(dma), isa::BlockBytes);
    const Type type =
        moves ? tile->type : tile->type.withDType(elementBytesOf(dma) == 2 ? DType::I16 : DType::I32);
    const auto alias = [&](Value *storage, Sym offset) {
      return builder.value(OpKind::Instr, {storage}, type,
                           {attr::instruction(InstrKind::Alias), attr::offset(offset)});
    };
    Value *window = alias(home, ownOffsetOf(dma));
    if (moves) {
      issue(builder, Opcode::Move, {loads ? tile : window, loads ? window : tile});
      return;
    }
    Value *bits = alias(storageOf(tile), TileOp(tile->definer).offset());
    issue(builder, Opcode::Or, {window, bits, bits});
  }

  Function &block;
  int64_t room;
  Sym group, half;
};

} // namespace

void keepPrivateBuffersOnChip(Program &program, const isa::Machine &machine) {
  for (const Task &task : llvm::make_filter_range(program.tasks, std::mem_fn(&Task::isMixed))) {
    Function *cube = &task.cubeSide(), *vector = &task.vectorSide();
    requireForm(*vector, Form::Instructions);
    if (vector->body.empty() || vector->body.back()->kind != OpKind::For)
      continue;
    Mover mover(*vector, machine);
    for (const auto &[i, parameter] : llvm::enumerate(cube->parameters))
      if (parameter.buffer && usersOf(cube->body, parameter.buffer).empty() && isScratch(program, task, i))
        mover.tryToMove(vector->parameters[i].buffer);
  }
}

} // namespace ptoc::ascend
