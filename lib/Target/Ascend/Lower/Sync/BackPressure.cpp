// A flag is one bit, so the pipe that sets it must know that the last wait has run. The flags that protect
// data mostly tell it so. Where they do not, the waiter answers each wait with a flag of its own, a receipt,
// which the next set waits for. The flag protects its receipt in turn.
#include "Target/Ascend/Lower/Sync/Flags.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

#include <bitset>
#include <map>

namespace ptoc::ascend {
namespace {

using isa::Opcode, isa::Pipe, isa::PipeCount;

constexpr int IdCount = 8, FlagCount = PipeCount * PipeCount * IdCount;
using Flags = std::bitset<FlagCount>;

int numberOf(PipePair pipes, int64_t id) {
  return (static_cast<int>(pipes.first) * PipeCount + static_cast<int>(pipes.second)) * IdCount +
         static_cast<int>(id);
}

struct FlagUse {
  bool isSet;
  PipePair pipes;
  Sym id;

  static std::optional<FlagUse> of(const Op &op) {
    const bool isSet = isInstr(op, kindOf(Opcode::SetFlag));
    if (!isSet && !isInstr(op, kindOf(Opcode::WaitFlag)))
      return std::nullopt;
    return FlagUse{isSet, {Instruction(op).from(), Instruction(op).to()}, Instruction(op).args()[0]};
  }
  Flags flags() const {
    Flags all;
    const Range ids = id.range();
    for (int64_t each = std::max<int64_t>(ids.low, 0); each <= ids.high && each < IdCount; ++each)
      all.set(numberOf(pipes, each));
    return all;
  }
};

/// Finds the sets that may overtake a wait, on any path and with any sequence of slots.
class OvertakingFinder {
public:
  explicit OvertakingFinder(const Function &block) {
    State state;
    play(block.body, state);
  }

  llvm::SetVector<const Op *> sets;

private:
  /// For each pipe, and then each flag that is set: the flags whose last wait it may not follow.
  using State = std::map<int, Flags>;
  static int keyOf(Pipe pipe) { return FlagCount + static_cast<int>(pipe); }

  /// Whether `into` grew.
  static bool join(State &into, const State &other) {
    bool grew = false;
    for (const auto &[key, flags] : other) {
      Flags &known = into[key];
      grew |= (flags & ~known).any();
      known |= flags;
    }
    return grew;
  }

  void play(const Region &region, State &state) {
    const std::optional<Sym> slot = slotOf(region);
    if (!slot)
      return playInOrder(region, state);
    State other = state;
    for (int value : {0, 1}) {
      slots[slot->identity()] = value;
      playInOrder(region, value ? other : state);
    }
    join(state, other);
  }

  void playInOrder(const Region &region, State &state) {
    for (const Op *op : region) {
      if (op->kind == OpKind::For) {
        for (State next = state; play(op->body(), next), join(state, next);)
          next = state;
      } else if (op->kind == OpKind::If) {
        State other = state;
        play(op->regions[0], state);
        play(op->regions[1], other);
        join(state, other);
      } else if (const std::optional<FlagUse> use = FlagUse::of(*op)) {
        play(*op, *use, state);
      }
    }
  }

  void play(const Op &op, const FlagUse &use, State &state) {
    const Sym id = substitute(use.id, [&](Sym atom) {
      const auto slot = slots.find(atom.identity());
      return slot == slots.end() ? std::nullopt : std::optional<Sym>(slot->second);
    });
    const int flag = numberOf(use.pipes, std::clamp<int64_t>(id.range().low, 0, IdCount - 1));
    const auto [from, to] = use.pipes;
    if (use.isSet) {
      const Flags unknown = state[keyOf(from)];
      if (unknown[flag])
        sets.insert(&op);
      state[flag] = unknown;
      return;
    }
    const Flags unknown = state[flag];
    state.erase(flag);
    // While the scalar unit waits, nothing is issued to any pipe.
    for (int pipe = 0; pipe < PipeCount; ++pipe)
      state[keyOf(static_cast<Pipe>(pipe))] &=
          static_cast<Pipe>(pipe) == to || to == Pipe::S ? unknown : ~Flags();
    for (auto &[key, flags] : state)
      flags[flag] = key != keyOf(to) && to != Pipe::S;
  }

  llvm::DenseMap<const SymNode *, int> slots;
};

/// Gives every use of `flag` a receipt, for which `receiver` waits; false if the ids have run out.
bool addReceipt(Function &block, const FlagUse &flag, Pipe receiver, const isa::Machine &machine) {
  Flags used, answered = flag.flags();
  std::vector<Flags> uses;
  walk(block.body, [&](const Op &op) {
    if (const auto use = FlagUse::of(op))
      used |= uses.emplace_back(use->flags());
  });
  // An id that follows a slot ties two flags together.
  for (Flags before; std::exchange(before, answered) != answered;)
    for (const Flags &use : uses)
      if ((use & answered).any())
        answered |= use;
  int first = 0;
  while (!answered[numberOf(flag.pipes, first)])
    ++first;
  const PipePair back{flag.pipes.second, receiver};
  const int count = static_cast<int>(answered.count());
  int lowest = machine.firstEvent;
  for (int id = lowest; id < lowest + count; ++id) {
    if (id > machine.lastEvent)
      return false;
    if (used[numberOf(back, id)])
      lowest = id + 1;
  }

  // A token's first set and last wait, at the two ends of the block, need no receipt.
  const auto prologue =
      llvm::ArrayRef(block.body).take_while([](const Op *op) { return FlagUse::of(*op).has_value(); });
  const bool isToken =
      llvm::any_of(prologue, [&](const Op *op) { return (FlagUse::of(*op)->flags() & answered).any(); });
  walkRegions(block.body, [&](Region &region) {
    if (isToken && &region == &block.body)
      return;
    for (Op *op : std::exchange(region, {})) {
      const std::optional<FlagUse> use = FlagUse::of(*op);
      const bool isAnswered = use && (use->flags() & answered).any();
      const Builder builder = Builder(block, region).like(*op);
      if (isAnswered && use->isSet)
        issueFlag(builder, Opcode::WaitFlag, back, use->id - first + lowest);
      region.push_back(op);
      if (isAnswered && !use->isSet)
        issueFlag(builder, Opcode::SetFlag, back, use->id - first + lowest);
    }
  });
  if (!isToken)
    issueTokensAround(block, [&](const Builder &builder, Opcode opcode) {
      for (int id = lowest; id < lowest + count; ++id)
        issueFlag(builder, opcode, back, id);
    });
  return true;
}

} // namespace

void addBackPressure(Function &block, const isa::Machine &machine) {
  // The scalar unit can wait in the setter's place, as it issues the set; but that holds up every pipe.
  const auto answer = [&](const Op *set) {
    const FlagUse flag = *FlagUse::of(*set);
    return addReceipt(block, flag, flag.pipes.first, machine) || addReceipt(block, flag, Pipe::S, machine);
  };
  // One receipt may make others needless.
  llvm::SetVector<const Op *> sets;
  do
    sets = OvertakingFinder(block).sets;
  while (llvm::any_of(sets, answer));

  walkRegions(block.body, [&](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      if (sets.contains(op))
        issueBarrier(Builder(block, region).like(*op), Pipe::All);
      region.push_back(op);
    }
  });
}

} // namespace ptoc::ascend
