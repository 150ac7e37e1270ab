// double-buffer: gives two slots to each tile that one pipe hands to another in a loop. Neighbouring trips
// use alternate slots, so one can load while the other computes.
//
//   for $trip {                        for $trip {
//                                        $slot = ($trip - $begin) & 1
//     %a = tile                          %a = tile slot=$slot
//     %b = tile                          %b = tile
//     %c = tile                =>        %c = tile slot=$slot
//     LoadVec %a, %x                     LoadVec %a, %x
//     Exp %b, %a                         Exp %b, %a
//     Log %c, %b                         Log %c, %b
//     StoreVec %c, %y                    StoreVec %c, %y
//   }                                  }
//
// Only the vector pipe touches %b, so it keeps one slot. Where room is short, the tiles that are loaded come
// first, and among them those of the innermost loops. Small tiles get what room is then left.
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

struct Candidate {
  Op *declaration, *loop;
  uint32_t pipes = 0;
  bool isOuter = false; ///< A loop within its own has a candidate in the same memory.

  /// The scalar unit issues everything, so it cannot run ahead of another pipe.
  bool isHandedOver() const { return std::popcount(pipes & ~isa::setOf(isa::Pipe::S)) > 1; }
};

class DoubleBufferer {
public:
  explicit DoubleBufferer(Function &block) : block(block) {
    scan(block.body, nullptr);
    candidates.remove_if([](const auto &entry) { return !entry.second.isHandedOver(); });
    llvm::DenseSet<std::pair<const Op *, int>> outer;
    const auto keyOf = [](const Op *loop, const Value *tile) {
      return std::pair(loop, static_cast<int>(tile->type.memory));
    };
    for (const auto &[tile, candidate] : candidates)
      for (const Op *loop = enclosing.lookup(candidate.loop); loop; loop = enclosing.lookup(loop))
        outer.insert(keyOf(loop, tile));
    for (auto &[tile, candidate] : candidates)
      candidate.isOuter = outer.contains(keyOf(candidate.loop, tile));
  }

  /// Until `finish`, a slot is only a mark that placement counts.
  void mark(isa::Memory memory, llvm::function_ref<bool(const Candidate &)> wanted) const {
    for (const Candidate &candidate : llvm::make_second_range(candidates)) {
      if (memoryOf(candidate.declaration->result->type) != memory)
        continue;
      if (wanted(candidate))
        candidate.declaration->set(attr::slot(0));
      else
        candidate.declaration->unset(attr::slot);
    }
  }

  void finish() {
    llvm::DenseMap<const Op *, Sym> slots;
    for (const Candidate &candidate : llvm::make_second_range(candidates)) {
      if (!TileOp(candidate.declaration).slot())
        continue;
      if (!slots.contains(candidate.loop))
        slots[candidate.loop] = addSlotTo(*candidate.loop);
      candidate.declaration->set(attr::slot(slots[candidate.loop]));
    }
  }

private:
  void scan(const Region &region, Op *loop) {
    for (Op *op : region) {
      if (op->kind == OpKind::For)
        enclosing[op] = loop;
      for (const Region &nested : op->regions)
        scan(nested, op->kind == OpKind::For ? op : loop);
      if (loop && mayRepeat(*loop) && isInstr(*op, InstrKind::Tile) && !TileOp(op).slot())
        candidates[op->result] = {op, loop};
      if (const auto opcode = opcodeOf(*op))
        forEachAccess(*op, *opcode, [&](Value *target, bool) {
          if (candidates.contains(target))
            candidates[target].pipes |= isa::setOf(isa::infoOf(*opcode).pipe);
        });
    }
  }

  bool mayRepeat(const Op &loop) const {
    const Op *outer = enclosing.lookup(&loop);
    return !provablyLessOrEqual(ForOp(loop).stop(), ForOp(loop).start() + ForOp(loop).step()) ||
           (outer && mayRepeat(*outer));
  }

  /// A loop with an odd number of trips carries on from the last trip of the loop around it.
  Sym tripOf(const Op &loop) const {
    const Sym start = ForOp(loop).start(), step = ForOp(loop).step();
    const Sym trip = floorDiv(*loop.variable - start, step);
    const Op *outer = enclosing.lookup(&loop);
    const bool isOdd = ceilDiv(ForOp(loop).stop() - start, step).constant().value_or(0) % 2 != 0;
    return outer && isOdd ? trip + tripOf(*outer) : trip;
  }

  Sym addSlotTo(Op &loop) const {
    const Sym slot = defineSlot(Builder(block, loop.body()).like(loop), tripOf(loop));
    std::ranges::rotate(loop.body(), loop.body().end() - 1);
    return slot;
  }

  Function &block;
  llvm::MapVector<Value *, Candidate> candidates;
  llvm::DenseMap<const Op *, Op *> enclosing;
};

bool always(const Candidate &) { return true; }
/// Nothing is loaded into an accumulator, which comes first for the store that it hides.
bool ifLoaded(const Candidate &candidate) {
  return candidate.pipes & isa::setOf(isa::Pipe::MTE2, isa::Pipe::M);
}
bool ifLoadedInnermost(const Candidate &candidate) { return ifLoaded(candidate) && !candidate.isOuter; }
bool never(const Candidate &) { return false; }

} // namespace

void doubleBufferAll(Function &block) {
  DoubleBufferer bufferer(block);
  for (isa::Memory memory : memoriesOf(block))
    bufferer.mark(memory, always);
  bufferer.finish();
}

void doubleBuffer(Function &block, const isa::Machine &machine) {
  requireForm(block, Form::Instructions);
  DoubleBufferer bufferer(block);
  for (isa::Memory memory : memoriesOf(block)) {
    const auto fits = [&](bool (*wanted)(const Candidate &), int64_t smallBytes) {
      bufferer.mark(memory, [&](const Candidate &candidate) {
        return wanted(candidate) || slotBytesOf(candidate.declaration->result) <= smallBytes;
      });
      return bytesNeeded(block, memory) <= machine.usableBytesOf(memory);
    };
    if (fits(always, 0))
      continue;
    const auto first = fits(ifLoaded, 0) ? ifLoaded : fits(ifLoadedInnermost, 0) ? ifLoadedInnermost : never;
    if (llvm::none_of(SmallTileBytes, [&](int64_t smallBytes) { return fits(first, smallBytes); }))
      fits(first, 0);
  }
  bufferer.finish();
}

} // namespace ptoc::ascend
