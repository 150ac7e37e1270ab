// The last step of `insert-sync`. A flag is one bit, so a second set is lost unless the wait for the first
// has run. The pipe that sets it must therefore know that it has. The flags that protect data mostly tell it
// so. Where they do not, the waiter answers each wait with a flag of its own, a receipt, which the next set
// waits for. Here the branch may be skipped, and then nothing tells V that MTE2 has taken the flag:
//
//   for $i {                           for $i {
//     WaitFlag V -> MTE2                 WaitFlag V -> MTE2
//                                        SetFlag MTE2 -> V      # the receipt
//     if ... { load, compute }   =>      if ... { load, compute }
//                                        WaitFlag MTE2 -> V
//     SetFlag V -> MTE2                  SetFlag V -> MTE2
//   }                                  }
//
// A receipt needs none of its own, as the flag that it answers protects it in turn.
#include "Target/Ascend/Lower/Sync/Flags.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

#include <array>
#include <bitset>
#include <map>

namespace ptoc::ascend {
namespace {

using isa::Opcode, isa::Pipe, isa::PipeCount;

constexpr int IdsPerPair = 8;
constexpr int FlagCount = PipeCount * PipeCount * IdsPerPair;

/// A set of flags, each at the bit that `numberOf` gives.
using Flags = std::bitset<FlagCount>;

int indexOf(Pipe pipe) { return static_cast<int>(pipe); }

int numberOf(PipePair pipes, int64_t id) {
  const int pair = indexOf(pipes.first) * PipeCount + indexOf(pipes.second);
  return pair * IdsPerPair + static_cast<int>(id);
}

/// A `SetFlag` or a `WaitFlag`.
struct FlagUse {
  bool isSet;
  PipePair pipes;
  Sym id;

  static std::optional<FlagUse> of(const Op &op) {
    const bool isSet = isInstr(op, kindOf(Opcode::SetFlag));
    if (!isSet && !isInstr(op, kindOf(Opcode::WaitFlag)))
      return std::nullopt;
    const Instruction flag(op);
    // Only edited graph text has such a flag, and the check of the finished block refuses it.
    if (flag.from() == Pipe::All || flag.to() == Pipe::All)
      return std::nullopt;
    return FlagUse{isSet, {flag.from(), flag.to()}, flag.args()[0]};
  }

  /// The flags that it may mean. There are two if its id follows a loop's slot.
  Flags flags() const {
    Flags all;
    const Range ids = id.range();
    for (int64_t each = std::max<int64_t>(ids.low, 0); each <= ids.high && each < IdsPerPair; ++each)
      all.set(numberOf(pipes, each));
    return all;
  }

  bool mayMeanAnyOf(const Flags &others) const { return (flags() & others).any(); }
};

/// At one point of a block: the flags whose last wait may not have run yet, as far as each pipe can tell.
class Doubts {
public:
  bool hasDoubt(Pipe pipe, int flag) const { return ofPipe[indexOf(pipe)][flag]; }

  /// A flag carries what its setter knows to its waiter.
  void set(int flag, Pipe setter) { ofSetFlag[flag] = ofPipe[indexOf(setter)]; }

  void wait(int flag, Pipe waiter) {
    const Flags carried = ofSetFlag[flag];
    ofSetFlag.erase(flag);
    // While the scalar unit waits, nothing is issued to any pipe. So they all learn what it learns.
    const bool holdsAllPipes = waiter == Pipe::S;
    for (int pipe = 0; pipe < PipeCount; ++pipe) {
      const bool followsWait = holdsAllPipes || pipe == indexOf(waiter);
      if (followsWait)
        ofPipe[pipe] &= carried;
      ofPipe[pipe][flag] = !followsWait;
    }
    for (Flags &doubts : llvm::make_second_range(ofSetFlag))
      doubts[flag] = !holdsAllPipes;
  }

  /// Adds the doubts of another path to this point. Gives whether any was new.
  bool join(const Doubts &other) {
    bool grew = false;
    const auto add = [&](Flags &own, const Flags &more) {
      grew |= (more & ~own).any();
      own |= more;
    };
    for (int pipe = 0; pipe < PipeCount; ++pipe)
      add(ofPipe[pipe], other.ofPipe[pipe]);
    for (const auto &[flag, doubts] : other.ofSetFlag)
      add(ofSetFlag[flag], doubts);
    return grew;
  }

private:
  std::array<Flags, PipeCount> ofPipe;
  std::map<int, Flags> ofSetFlag; ///< For each flag that is set and not yet awaited.
};

using Sets = llvm::SetVector<const Op *>;

/// Finds the sets that may overtake a wait, on any path and with any sequence of slots.
class OvertakingFinder {
public:
  explicit OvertakingFinder(const Function &block) {
    Doubts doubts;
    playRegion(block.body, doubts);
  }

  Sets sets;

private:
  /// The body of a loop with slots is played once for each slot.
  void playRegion(const Region &region, Doubts &doubts) {
    const std::optional<Sym> slot = slotOf(region);
    if (!slot)
      return playInOrder(region, doubts);
    Doubts inSecondSlot = doubts;
    slots[slot->identity()] = 0;
    playInOrder(region, doubts);
    slots[slot->identity()] = 1;
    playInOrder(region, inSecondSlot);
    doubts.join(inSecondSlot);
  }

  void playInOrder(const Region &region, Doubts &doubts) {
    for (const Op *op : region) {
      if (op->kind == OpKind::For)
        playLoop(*op, doubts);
      else if (op->kind == OpKind::If)
        playBranch(*op, doubts);
      else if (const std::optional<FlagUse> use = FlagUse::of(*op))
        playFlag(*op, *use, doubts);
    }
  }

  /// Adds trips until one more would raise no new doubt.
  void playLoop(const Op &loop, Doubts &doubts) {
    for (bool grew = true; grew;) {
      Doubts afterTrip = doubts;
      playRegion(loop.body(), afterTrip);
      grew = doubts.join(afterTrip);
    }
  }

  void playBranch(const Op &branch, Doubts &doubts) {
    Doubts otherwise = doubts;
    playRegion(branch.regions[0], doubts);
    playRegion(branch.regions[1], otherwise);
    doubts.join(otherwise);
  }

  void playFlag(const Op &op, const FlagUse &use, Doubts &doubts) {
    const int flag = numberOf(use.pipes, idInCurrentSlots(use));
    const auto [setter, waiter] = use.pipes;
    if (!use.isSet)
      return doubts.wait(flag, waiter);
    if (doubts.hasDoubt(setter, flag))
      sets.insert(&op);
    doubts.set(flag, setter);
  }

  int64_t idInCurrentSlots(const FlagUse &use) const {
    const Sym id = substitute(use.id, [&](Sym atom) {
      const auto slot = slots.find(atom.identity());
      return slot == slots.end() ? std::nullopt : std::optional<Sym>(slot->second);
    });
    return std::clamp<int64_t>(id.range().low, 0, IdsPerPair - 1);
  }

  llvm::DenseMap<const SymNode *, int> slots; ///< The value of each slot variable on the path being played.
};

std::vector<FlagUse> flagUsesIn(const Function &block) {
  std::vector<FlagUse> uses;
  walk(block.body, [&](const Op &op) {
    if (const std::optional<FlagUse> use = FlagUse::of(op))
      uses.push_back(*use);
  });
  return uses;
}

/// An id that follows a slot ties two flags together: both get a receipt, or neither does.
Flags flagsTiedTo(const FlagUse &flag, llvm::ArrayRef<FlagUse> uses) {
  Flags tied = flag.flags(), before;
  while (tied != before) {
    before = tied;
    for (const FlagUse &use : uses)
      if (use.mayMeanAnyOf(tied))
        tied |= use.flags();
  }
  return tied;
}

/// The first of `count` neighbouring ids between `pipes` that are not in use.
std::optional<int> findFreeIds(PipePair pipes, int count, llvm::ArrayRef<FlagUse> uses,
                               const isa::Machine &machine) {
  Flags used;
  for (const FlagUse &use : uses)
    used |= use.flags();
  int first = machine.firstEvent;
  for (int id = first; id < first + count; ++id) {
    if (id > machine.lastEvent)
      return std::nullopt;
    if (used[numberOf(pipes, id)])
      first = id + 1;
  }
  return first;
}

/// Some flags with neighbouring ids, and as many in the other direction that answer them.
struct Receipts {
  Flags answered;
  int firstAnsweredId;
  PipePair pipes;
  int firstId, count;

  Sym idFor(const FlagUse &use) const { return use.id - firstAnsweredId + firstId; }
};

/// Receipts for `flag`, for which `receiver` waits; none if the ids have run out.
std::optional<Receipts> planReceipts(const Function &block, const FlagUse &flag, Pipe receiver,
                                     const isa::Machine &machine) {
  const std::vector<FlagUse> uses = flagUsesIn(block);
  const Flags answered = flagsTiedTo(flag, uses);
  const int count = static_cast<int>(answered.count());
  const PipePair back{flag.pipes.second, receiver};
  const std::optional<int> firstId = findFreeIds(back, count, uses, machine);
  if (!firstId)
    return std::nullopt;
  int firstAnsweredId = 0;
  while (!answered[numberOf(flag.pipes, firstAnsweredId)])
    ++firstAnsweredId;
  return Receipts{answered, firstAnsweredId, back, *firstId, count};
}

/// Whether one of `flags` is a token, which is set when the block starts and awaited when it ends.
bool includesToken(const Function &block, const Flags &flags) {
  for (const Op *op : block.body) {
    const std::optional<FlagUse> use = FlagUse::of(*op);
    if (!use)
      break;
    if (use->mayMeanAnyOf(flags))
      return true;
  }
  return false;
}

/// Sends a receipt after each wait, and awaits one before each set.
void insertReceiptsIn(Function &block, Region &region, const Receipts &receipts) {
  for (Op *op : std::exchange(region, {})) {
    const std::optional<FlagUse> use = FlagUse::of(*op);
    const bool isAnswered = use && use->mayMeanAnyOf(receipts.answered);
    const Builder builder = Builder(block, region).like(*op);
    if (isAnswered && use->isSet)
      issueFlag(builder, Opcode::WaitFlag, receipts.pipes, receipts.idFor(*use));
    region.push_back(op);
    if (isAnswered && !use->isSet)
      issueFlag(builder, Opcode::SetFlag, receipts.pipes, receipts.idFor(*use));
  }
}

void insertReceipts(Function &block, const Receipts &receipts) {
  const bool answersToken = includesToken(block, receipts.answered);
  walkRegions(block.body, [&](Region &region) {
    // A token's first set and last wait, at the two ends of the block, need no receipt.
    if (!answersToken || &region != &block.body)
      insertReceiptsIn(block, region, receipts);
  });
  if (answersToken)
    return;
  // The first set of any other flag follows no wait, so its receipt starts out as a token.
  issueTokensAround(block, [&](const Builder &builder, Opcode opcode) {
    for (int id = receipts.firstId; id < receipts.firstId + receipts.count; ++id)
      issueFlag(builder, opcode, receipts.pipes, id);
  });
}

/// Adds receipts for the first of `sets` for which there are ids. Gives whether there was one.
bool answerOneOf(const Sets &sets, Function &block, const isa::Machine &machine) {
  for (const Op *set : sets) {
    const FlagUse flag = *FlagUse::of(*set);
    // The scalar unit can wait in the setter's place, as it issues the set; but that holds up every pipe.
    for (const Pipe receiver : {flag.pipes.first, Pipe::S})
      if (const std::optional<Receipts> receipts = planReceipts(block, flag, receiver, machine)) {
        insertReceipts(block, *receipts);
        return true;
      }
  }
  return false;
}

} // namespace

void addBackPressure(Function &block, const isa::Machine &machine) {
  // One receipt may make others needless, so the search starts afresh after each.
  Sets overtaking = OvertakingFinder(block).sets;
  while (answerOneOf(overtaking, block, machine))
    overtaking = OvertakingFinder(block).sets;

  // Where the ids have run out, all pipes drain before the set.
  walkRegions(block.body, [&](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      if (overtaking.contains(op))
        issueBarrier(Builder(block, region).like(*op), Pipe::All);
      region.push_back(op);
    }
  });
}

} // namespace ptoc::ascend
