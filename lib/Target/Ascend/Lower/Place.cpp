// place: gives each tile an address. Tiles may share memory when their lifetimes do not meet. With room for
// only two tiles of 90112 bytes:
//
//   %a = tile                          %a = tile address=0
//   %b = tile                          %b = tile address=90112
//   %c = tile                  =>      %c = tile address=0
//   Exp %b, %a                         Exp %b, %a
//   Log %c, %b                         Log %c, %b
//
// Sharing costs flags and barriers, so tiles are kept apart as far as the room allows.
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

struct Lifetime {
  Value *storage;
  size_t loopDepth; ///< Of its declaration.
  int64_t bytes;
  int64_t first = INT64_MAX, last = -1; ///< Positions in program order.
  int64_t address = 0;
  bool isCopied = false; ///< Some pipe other than V and S touches it.
  bool isWrittenAtIssue = false;
  std::pair<int64_t, int64_t> round = {}; ///< The innermost loop around its uses in which two sides meet.
};

class LifetimeFinder {
public:
  LifetimeFinder(const Function &block, isa::Memory memory) : memory(memory) { scan(block.body); }

  llvm::SmallVector<Lifetime, 0> take() { return llvm::to_vector<0>(llvm::make_second_range(lifetimes)); }

private:
  struct Loop {
    int64_t begin;
    std::vector<Value *> spanning; ///< What must last through all its trips.
  };

  void extend(Value *storage, int64_t at) {
    Lifetime &lifetime = lifetimes[storage];
    lifetime.first = std::min(lifetime.first, at);
    lifetime.last = std::max(lifetime.last, at);
  }

  void use(Value *storage, isa::Pipe pipe) {
    if (!lifetimes.contains(storage))
      return;
    lifetimes[storage].isCopied |= pipe != isa::Pipe::V && pipe != isa::Pipe::S;
    extend(storage, position);
    // Two slots let one trip overlap the next, so nothing else in their loop may share them.
    const size_t depth = lifetimes[storage].loopDepth;
    const size_t spanned = TileOp(storage->definer).slot() && depth > 0 ? depth - 1 : depth;
    if (spanned < loops.size())
      loops[spanned].spanning.push_back(storage);
  }

  void scanInstruction(const Op &op, isa::Opcode opcode) {
    forEachAccess(op, opcode, [&](Value *target, bool) { use(target, isa::infoOf(opcode).pipe); });
    for (const auto &[operand, info] : llvm::zip(op.operands, isa::formOf(opcode).tiles))
      if (info.isWrittenAtIssue && lifetimes.contains(storageOf(operand)))
        lifetimes[storageOf(operand)].isWrittenAtIssue = true;
  }

  void scanLoop(const Op &loop) {
    loops.push_back({position});
    scan(loop.body());
    for (Value *storage : loops.back().spanning)
      for (int64_t end : {loops.back().begin, position})
        extend(storage, end);
    if (llvm::any_of(loop.body(), [](const Op *op) { return isCrossCoreFlag(*op); }))
      for (Lifetime &lifetime : llvm::make_second_range(lifetimes))
        if (lifetime.round.second == 0 && lifetime.first >= loops.back().begin && lifetime.last >= 0)
          lifetime.round = {loops.back().begin, position};
    loops.pop_back();
  }

  void scan(const Region &region) {
    for (const Op *op : region) {
      ++position;
      if (op->kind == OpKind::For)
        scanLoop(*op);
      else if (op->kind == OpKind::If)
        llvm::for_each(op->regions, [&](const Region &nested) { scan(nested); });
      else if (const auto opcode = opcodeOf(*op))
        scanInstruction(*op, *opcode);
      else if (isInstr(*op, InstrKind::Tile) && memoryOf(op->result->type) == memory)
        lifetimes[op->result] = {op->result, loops.size(), storageBytesOf(op->result)};
    }
  }

  isa::Memory memory;
  llvm::MapVector<Value *, Lifetime> lifetimes;
  std::vector<Loop> loops;
  int64_t position = 0;
};

/// First fit, in order of birth, from `base`. Returns the end of the memory used.
int64_t pack(llvm::MutableArrayRef<Lifetime> lifetimes, int64_t base) {
  llvm::stable_sort(lifetimes, [](const Lifetime &a, const Lifetime &b) {
    return std::pair(a.first, b.last) < std::pair(b.first, a.last);
  });
  std::vector<const Lifetime *> live; // By address.
  int64_t end = base;
  for (Lifetime &next : lifetimes) {
    llvm::erase_if(live, [&](const Lifetime *other) { return other->last < next.first; });
    auto above = live.begin();
    for (next.address = base; above != live.end() && (*above)->address < next.address + next.bytes; ++above)
      next.address = (*above)->address + (*above)->bytes;
    live.insert(above, &next);
    end = std::max(end, next.address + next.bytes);
  }
  return end;
}

/// Small tiles get an area of their own, so that they do not break up the room for large ones.
int64_t assignAddresses(llvm::MutableArrayRef<Lifetime> lifetimes) {
  int64_t largest = 0;
  for (const Lifetime &lifetime : lifetimes)
    largest = std::max(largest, slotBytesOf(lifetime.storage));
  const auto small = std::ranges::stable_partition(
      lifetimes, [&](const Lifetime &lifetime) { return lifetime.bytes * 16 > largest; });
  return pack(lifetimes.take_back(small.size()), pack(lifetimes.drop_back(small.size()), 0));
}

/// If the scalar unit wrote over another tile, it would have to wait for that tile's last use, and so would
/// all that it has yet to issue. Such scratch is one block, so it keeps its bytes throughout.
llvm::SmallVector<Lifetime, 0> lifetimesToPlace(const Function &block, isa::Memory memory) {
  auto lifetimes = LifetimeFinder(block, memory).take();
  for (Lifetime &lifetime : lifetimes)
    if (lifetime.isWrittenAtIssue)
      std::tie(lifetime.first, lifetime.last) = std::pair<int64_t, int64_t>(0, INT32_MAX);
  return lifetimes;
}

/// Sharing memory between pipes costs flags and stalls, most of all among the nests of a mixed task's round.
/// Between neighbouring instructions it costs a barrier. So it is only done for want of room.
bool tryToKeepApart(llvm::SmallVector<Lifetime, 0> &lifetimes, int64_t room) {
  struct Aim {
    bool everywhere;   ///< Or else only within a round.
    int64_t mostBytes; ///< Of the copied tiles that get bytes of their own.
  };
  llvm::SmallVector<Aim, 8> aims = {{true, INT64_MAX}, {false, INT64_MAX}};
  for (const int64_t bytes : SmallTileBytes)
    aims.push_back({false, bytes});
  for (const auto [everywhere, mostBytes] : aims)
    for (int64_t rest : {2, 1, 0}) { // The positions for which a tile's bytes stay unused.
      llvm::SmallVector<Lifetime, 0> apart = lifetimes;
      for (Lifetime &lifetime : apart) {
        lifetime.last += rest;
        if (lifetime.isCopied && lifetime.bytes <= mostBytes && (everywhere || lifetime.round.second != 0))
          std::tie(lifetime.first, lifetime.last) =
              everywhere ? std::pair<int64_t, int64_t>(0, INT64_MAX) : lifetime.round;
      }
      if (assignAddresses(apart) <= room) {
        lifetimes = std::move(apart);
        return true;
      }
    }
  return false;
}

} // namespace

int64_t bytesNeeded(const Function &block, isa::Memory memory) {
  auto lifetimes = lifetimesToPlace(block, memory);
  return assignAddresses(lifetimes);
}

std::vector<TileLife> livesOfTiles(const Function &block, isa::Memory memory) {
  std::vector<TileLife> lives;
  for (const Lifetime &lifetime : LifetimeFinder(block, memory).take())
    if (lifetime.first <= lifetime.last)
      lives.push_back({lifetime.storage, lifetime.first - 1, lifetime.last - 1});
  return lives;
}

void placeTiles(Function &block, const isa::Machine &machine) {
  requireForm(block, Form::Instructions);
  for (isa::Memory memory : memoriesOf(block)) {
    auto lifetimes = lifetimesToPlace(block, memory);
    const int64_t room = machine.usableBytesOf(memory);
    if (const int64_t bytes = tryToKeepApart(lifetimes, room) ? 0 : assignAddresses(lifetimes); bytes > room)
      refuse(*lifetimes.front().storage->definer,
             "and the others of its block need " + std::to_string(bytes) + " bytes of " +
                 std::string(nameOf(memory)) + ", which has " + std::to_string(room));
    for (const Lifetime &lifetime : lifetimes)
      lifetime.storage->definer->set(attr::address(lifetime.address));
  }
}

} // namespace ptoc::ascend
