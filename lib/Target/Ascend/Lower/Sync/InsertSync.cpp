// insert-sync: orders the conflicting accesses of a core's pipes, which otherwise run side by side. Between
// two pipes that takes a flag, and within one pipe a barrier. MTE2 is the pipe that loads, and V computes:
//
//                                      SetFlag V -> MTE2          # the token
//   for $trip {                        for $trip {
//                                        WaitFlag V -> MTE2       # the last trip has read %a
//     LoadVec %a, %x                     LoadVec %a, %x
//                                        SetFlag MTE2 -> V
//                              =>        WaitFlag MTE2 -> V       # %a has arrived
//     Exp %b, %a                         Exp %b, %a
//                                        SetFlag V -> MTE2
//                                        Barrier V                # %b is written
//     Log %c, %b                         Log %c, %b
//     ...                                ...
//   }                                  }
//                                      WaitFlag V -> MTE2
//
// Orderings.cpp finds what must follow what, and this file turns that into instructions. Both ends of a flag
// stand in one region, so it balances on every path.
//
// An ordering between trips is a token: it is set when the block starts, taken before the first access of a
// trip, handed back after the last, and collected when the block ends. That holds for any number of trips,
// and loops that do not nest can share an id.
#include "IR/OpViews.h"
#include "Target/Ascend/Lower/Sync/Flags.h"
#include "Target/Ascend/Lower/Sync/Orderings.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/STLExtras.h"

#include <map>

namespace ptoc::ascend {
namespace {

using isa::Opcode, isa::Pipe;
using Trip = Ordering::Trip;
using IdCounts = std::map<PipePair, int>;

void takeMost(IdCounts &counts, const IdCounts &others) {
  for (const auto &[pipes, count] : others)
    counts[pipes] = std::max(counts[pipes], count);
}

struct Event : Ordering {
  std::optional<Sym>
      id; ///< With no id to spare, the flag is set right before its wait, which is always enough.

  PipePair pipes() const { return {from, to}; }
  bool isWithinTrip() const { return trip == Trip::Same && from != to; }
  bool isToken() const { return trip != Trip::Same && from != to; }
};

/// One pair of ids for all the slots of a loop: the wait moves up to the first and the set down to the last.
std::vector<Event> mergeSlotOrderings(const std::vector<Ordering> &orderings) {
  std::vector<Event> events;
  std::map<PipePair, size_t> merged;
  for (const Ordering &ordering : orderings) {
    if (ordering.trip == Trip::PreviousInSlot && ordering.from != ordering.to) {
      const auto [entry, isNew] = merged.try_emplace({ordering.from, ordering.to}, events.size());
      if (!isNew) {
        events[entry->second].after = std::max(events[entry->second].after, ordering.after);
        continue;
      }
    }
    events.push_back({ordering});
  }
  return events;
}

/// Where a loop with slots has more than `most` flags for a pair of pipes, one stands for all that are set
/// before it is awaited.
void mergeCrowdedFlags(std::vector<Event> &events, int most) {
  IdCounts counts;
  for (const Event &event : events)
    counts[event.pipes()] += event.isWithinTrip();
  std::map<PipePair, size_t> last;
  for (const Event &event : std::exchange(events, {})) {
    if (event.isWithinTrip() && counts[event.pipes()] > most) {
      const auto [entry, isNew] = last.try_emplace(event.pipes(), events.size());
      if (!isNew && event.after < events[entry->second].before) {
        events[entry->second].after = std::max(events[entry->second].after, event.after);
        continue;
      }
      entry->second = events.size();
    }
    events.push_back(event);
  }
}

class SyncInserter {
public:
  SyncInserter(Function &block, const isa::Machine &machine) : block(block), machine(machine) {}

  void run() {
    plan(block.body, nullptr, tokens);
    numberFlags(block.body, std::nullopt);
    insert(block.body);
    issueTokensAround(block, [&](const Builder &builder, Opcode opcode) { forEachToken(builder, opcode); });
  }

private:
  PipeAccess accessTo(const Value *target, Pipe pipe, bool writes) const {
    if (target->type.isBuffer())
      return {pipe, isa::MemoryCount + static_cast<int>(target->id), 0, 1, writes, 0};
    const TileOp declaration(target->definer);
    const auto owner = declaration.slot() ? llvm::find(slots, declaration.slot()) : slots.end();
    const int64_t address = *declaration.address();
    return {pipe,    static_cast<int>(memoryOf(target->type)),
            address, address + storageBytesOf(target),
            writes,  owner == slots.end() ? 0 : static_cast<int>(owner - slots.begin()) + 1};
  }

  Item itemOf(const Op &op, IdCounts &taken) {
    Item item{.isLoop = op.kind == OpKind::For, .isIndependent = isIndependentLoop(op)};
    if (const auto opcode = opcodeOf(op)) {
      item.isInstruction = true;
      forEachAccess(op, *opcode, [&](Value *target, bool writes) {
        item.exits.push_back(accessTo(target, isa::infoOf(*opcode).pipe, writes));
      });
      if (const std::optional<Sym> index = Instruction(op).apart();
          index && !indices.empty() && *index == indices.back())
        item.exits.front().apartDepth = static_cast<int>(indices.size());
      item.entries = item.exits;
      for (const auto &[operand, info] : llvm::zip(op.operands, isa::formOf(*opcode).tiles))
        if (info.isWrittenAtIssue)
          item.entries.push_back(accessTo(storageOf(operand), Pipe::S, true));
    }
    for (const Region &nested : op.regions) {
      IdCounts inner;
      summarize(plan(nested, item.isLoop ? &op : nullptr, inner), item);
      takeMost(taken, inner);
    }
    return item;
  }

  /// Returns the region's items. Inner loops choose their tokens first, from the last id down.
  std::vector<Item> plan(const Region &region, const Op *loop, IdCounts &taken) {
    if (loop) {
      slots.push_back(slotOf(region));
      indices.push_back(*loop->variable);
    }
    std::vector<Item> items;
    for (const Op *op : region)
      items.push_back(itemOf(*op, taken));
    const LoopContext context{static_cast<int>(slots.size()), loop && ForOp(loop).independent()};
    std::vector<Event> events = mergeSlotOrderings(findOrderings(items, loop ? &context : nullptr));
    if (slotOf(region))
      mergeCrowdedFlags(events, (machine.lastEvent - machine.firstEvent) / 2);
    for (Event &event : events)
      if (event.isToken())
        chooseToken(event, taken[event.pipes()]);
    plans[&region] = std::move(events);
    if (loop) {
      slots.pop_back();
      indices.pop_back();
    }
    return items;
  }

  void chooseToken(Event &event, int &taken) const {
    const bool perSlot = event.trip == Trip::PreviousInSlot;
    const int lowest = machine.lastEvent - taken - perSlot;
    if (lowest <= machine.firstEvent)
      return;
    event.id = perSlot ? *slots.back() + lowest : lowest;
    taken += 1 + perSlot;
  }

  void forEachToken(const Builder &builder, Opcode opcode) {
    for (const auto &[pipes, count] : tokens)
      for (int id = machine.lastEvent - count + 1; id <= machine.lastEvent; ++id)
        issueFlag(builder, opcode, pipes, id);
  }

  /// The flags within one trip, through branches. Numbers those of inner loops, which can share their ids.
  void collectFlags(const Region &region, std::optional<Sym> slot, std::vector<Event *> &flags,
                    IdCounts &taken) {
    for (Event &event : plans[&region])
      if (event.isWithinTrip())
        flags.push_back(&event);
    for (const Op *op : region)
      for (const Region &nested : op->regions)
        op->kind == OpKind::For ? takeMost(taken, numberFlags(nested, slot))
                                : collectFlags(nested, slot, flags, taken);
  }

  /// Numbers the flags within a trip, inner loops first; returns how many ids that took. Each flag has ids
  /// of its own, one for each slot, so that the tokens tell its setter that it is free again. The first id is
  /// kept for flags that are waited for at once.
  IdCounts numberFlags(const Region &region, std::optional<Sym> slot) {
    slot = slotOf(region) ? slotOf(region) : slot;
    IdCounts taken, wanted;
    std::vector<Event *> all;
    collectFlags(region, slot, all, taken);
    const auto flags = llvm::make_pointee_range(all);
    // A token around a branch needs a receipt, so ids are left for those.
    if (std::ssize(all) > llvm::count_if(plans[&region], [](const Event &e) { return e.isWithinTrip(); }))
      for (const Event &event : plans[&region])
        if (event.isToken())
          wanted[{event.to, event.from}] += event.trip == Trip::PreviousInSlot ? 2 : 1;
    for (const Event &event : flags)
      ++wanted[event.pipes()];
    for (Event &event : flags) {
      int &count = taken[event.pipes()];
      const int lowest = machine.firstEvent + 1 + count;
      const int spare = machine.lastEvent - tokens[event.pipes()] - lowest + 1;
      const int later = --wanted[event.pipes()];
      const bool perSlot = slot && event.to != Pipe::S && spare >= 2 + later;
      if (spare > 0)
        event.id = perSlot ? *slot + lowest : lowest;
      count += (spare > 0) + perSlot;
    }
    return taken;
  }

  void wait(const Builder &builder, const Event &event) {
    if (event.from == event.to) {
      if (!machine.isInOrder(event.to))
        issueBarrier(builder, event.to);
      return;
    }
    if (!event.id)
      issueFlag(builder, Opcode::SetFlag, event.pipes(), machine.firstEvent);
    issueFlag(builder, Opcode::WaitFlag, event.pipes(), event.id.value_or(machine.firstEvent));
  }

  void insert(Region &region) {
    std::vector<Event> &events = plans[&region];
    std::vector<llvm::SmallVector<Event *, 2>> waits(region.size()), sets(region.size());
    for (Event &event : events) {
      waits[event.before].push_back(&event);
      if (event.from != event.to)
        sets[event.after].push_back(&event);
    }
    const Region ops = std::exchange(region, {});
    for (size_t position = 0; position < ops.size(); ++position) {
      const Builder builder = Builder(block, region).like(*ops[position]);
      for (const Event *event : waits[position])
        wait(builder, *event);
      region.push_back(ops[position]);
      for (Region &nested : ops[position]->regions)
        insert(nested);
      for (const Event *event : sets[position])
        if (event->id)
          issueFlag(builder, Opcode::SetFlag, event->pipes(), *event->id);
    }
  }

  Function &block;
  const isa::Machine &machine;
  std::vector<std::optional<Sym>> slots; ///< Of the loops around the region being planned.
  Syms indices;                          ///< Of the same loops.
  std::map<const Region *, std::vector<Event>> plans;
  IdCounts tokens;
};

} // namespace

void insertFlags(Function &block, const isa::Machine &machine) {
  requireForm(block, Form::Placed);
  SyncInserter(block, machine).run();
  addBackPressure(block, machine);
}

void insertFullBarriers(Function &block) {
  requireForm(block, Form::Placed);
  walkRegions(block.body, [&](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      region.push_back(op);
      if (opcodeOf(*op))
        issueBarrier(Builder(block, region).like(*op), Pipe::All);
    }
  });
}

} // namespace ptoc::ascend
