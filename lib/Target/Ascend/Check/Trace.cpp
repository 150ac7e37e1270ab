#include "Target/Ascend/Check/Trace.h"

#include "IR/OpViews.h"
#include "Passes/ProvenBound.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

namespace ptoc::ascend::check {
namespace {

using Kind = Step::Kind;

/// Each loop and each slot multiplies the checker's work.
constexpr int DeepestNesting = 12;

class Tracer {
public:
  explicit Tracer(const isa::Machine &machine) : machine(machine) {}

  std::vector<Step> read(llvm::ArrayRef<Op *> ops, int depth) {
    std::vector<Step> steps;
    for (; !ops.empty(); ops = ops.drop_front()) {
      const Op &op = *ops.front();
      if (depth > DeepestNesting)
        refuse(op, "is nested too deeply to be checked");
      if (definesSlot(op) && StepOp(op).dtype()) {
        slots.push_back(*op.variable);
        const BySlot slot{trace.slotCount++};
        steps.push_back({.kind = Kind::Slot, .op = &op, .number = slot});
        steps.back().regions.push_back(read(ops.drop_front(), depth + 1));
        break;
      }
      if (!op.regions.empty())
        steps.push_back(readControl(op, depth));
      else if (op.result && op.operands.empty())
        steps.push_back({.kind = Kind::Declare, .op = &op, .number = declare(op)});
      else if (const auto opcode = opcodeOf(op); opcode && !isCrossCoreFlag(op))
        steps.push_back(isa::infoOf(*opcode).isSync() ? readSync(op, *opcode) : readAccess(op, *opcode));
    }
    return steps;
  }

  Trace trace;

private:
  Step readControl(const Op &op, int depth) {
    Step step{op.kind == OpKind::For ? Kind::Loop : Kind::Branch, &op};
    const int firstSite = static_cast<int>(trace.sites.size());
    for (const Region &nested : op.regions)
      step.regions.push_back(read(nested, depth + (op.kind == OpKind::For)));
    for (int site = firstSite; op.kind == OpKind::For && site < std::ssize(trace.sites); ++site)
      if (movesOnEachTrip(trace.sites[site], op))
        step.sitesApart.push_back(site);
    return step;
  }

  /// Whether a load fills lines of its tile that start where those of the last trip ended, or later, and
  /// nothing else in the loop touches that tile.
  static bool movesOnEachTrip(const Site &site, const Op &loop) {
    const std::optional<isa::Opcode> opcode = opcodeOf(*site.op);
    if (!site.writes || !opcode || !isa::formOf(*opcode).readsGm || opcode == isa::Opcode::LoadPanels)
      return false;
    Value *piece = site.op->operands[0];
    const Type &type = piece->type;
    const TileOp declaration(piece->definer);
    const Sym index = *loop.variable, offset = declaration.offset();
    if (!mentions(offset, index))
      return false;
    Op whole = loop;
    const Definitions inside(whole);
    const Sym bytes = memoryOf(type) == isa::Memory::UB
                          ? bytesOf(type)
                          : type.valid[declaration.layout() == isa::Layout::NZ ? 0 : 1] * isa::BlockBytes;
    int users = 0;
    walk(loop.body(), [&](const Op &op) {
      if (const std::optional<isa::Opcode> other = opcodeOf(op))
        forEachAccess(op, *other, [&](const Value *target, bool) { users += target == storageOf(piece); });
    });
    return users == 1 && !inside.affects(offset, index) && !inside.contains(storageOf(piece)) &&
           provablyLessOrEqual(offset + bytes, replaced(offset, index, index + ForOp(loop).step()));
  }

  /// Applies `number` to the range of `scalar` for each value of the slot variable that it mentions, if any.
  BySlot bySlot(Sym scalar, llvm::function_ref<int(Range)> number) const {
    const auto slot = llvm::find_if(slots, [&](Sym variable) { return mentions(scalar, variable); });
    if (slot == slots.end()) {
      const int only = number(scalar.range());
      return {-1, {only, only}};
    }
    BySlot result{static_cast<int>(slot - slots.begin())};
    for (int value : {0, 1})
      result.values[value] = number(substitute(scalar, [&](Sym atom) {
                                      return atom == *slot ? std::optional<Sym>(value) : std::nullopt;
                                    }).range());
    return result;
  }

  Bytes bytesAt(const Op &op, const Type &tile, Range address) const {
    const isa::Memory memory = memoryOf(tile);
    if (address.low < 0 || address.high > machine.usableBytesOf(memory) - bytesOf(tile))
      refuse(op, "may lie outside the " + std::to_string(machine.usableBytesOf(memory)) +
                     " usable bytes of " + std::string(nameOf(memory)));
    return {nullptr, memory, address.low, address.high + bytesOf(tile)};
  }

  BySlot declare(const Op &op) {
    return copies[op.result] = bySlot(addressOf(op.result), [&](Range address) {
             trace.copies.push_back({bytesAt(op, op.result->type, address), &op});
             return static_cast<int>(trace.copies.size()) - 1;
           });
  }

  int siteFor(const Site &site) {
    trace.sites.push_back(site);
    return static_cast<int>(trace.sites.size()) - 1;
  }

  Step readAccess(const Op &op, isa::Opcode opcode) {
    const isa::FormInfo &form = isa::formOf(opcode);
    Step step{.kind = Kind::Access, .op = &op, .to = isa::infoOf(opcode).pipe};
    for (int i = 0; i < form.tileCount; ++i) {
      Value *tile = op.operands[i];
      const isa::Role role = form.tiles[i].role;
      const bool writes = role != isa::Role::Read, reads = !writes || role == isa::Role::Update;
      const Sym start = TileOp(tile->definer).offset();
      const Range offset{start.range().low, provenBoundOf(start)};
      if (offset.low < 0 || offset.high > bytesOf(storageOf(tile)->type) - bytesOf(tile->type))
        refuse(*tile->definer, "may reach outside its tile");
      const BySlot site = bySlot(addressOf(storageOf(tile)), [&](Range storage) {
        const Range address{storage.low + offset.low, storage.high + offset.high};
        return siteFor({bytesAt(op, tile->type, address), step.to, writes, &op});
      });
      step.touches.push_back(
          {site, copies.at(storageOf(tile)), reads, writes, form.tiles[i].isWrittenAtIssue});
    }
    if (form.readsGm || form.writesGm) {
      const int site = siteFor({{op.operands.back()}, step.to, form.writesGm, &op});
      step.touches.push_back({{-1, {site, site}}, {-1, {-1, -1}}, form.readsGm, form.writesGm});
    }
    return step;
  }

  Step readSync(const Op &op, isa::Opcode opcode) {
    if (opcode == isa::Opcode::Barrier)
      return {.kind = Kind::Barrier, .op = &op, .from = Instruction(op).from()};
    Step step{.kind = opcode == isa::Opcode::SetFlag ? Kind::Set : Kind::Wait,
              .op = &op,
              .from = Instruction(op).from(),
              .to = Instruction(op).to()};
    step.number = bySlot(Instruction(op).args()[0], [&](Range id) {
      if (id.low != id.high || id.low < machine.firstEvent || id.low > machine.lastEvent)
        refuse(op, "needs an id from " + std::to_string(machine.firstEvent) + " to " +
                       std::to_string(machine.lastEvent) + " that only a slot changes");
      const auto [entry, isNew] = events.try_emplace({step.from, step.to, id.low}, events.size());
      if (isNew)
        trace.waits.push_back(siteFor({{.end = 0}, step.to, false, &op}));
      return entry->second;
    });
    return step;
  }

  const isa::Machine &machine;
  Syms slots;

  llvm::DenseMap<const Value *, BySlot> copies;
  std::map<std::tuple<isa::Pipe, isa::Pipe, int64_t>, int> events;
};

} // namespace

Trace traceOf(const Function &block, const isa::Machine &machine) {
  Tracer tracer(machine);
  tracer.trace.steps = tracer.read(block.body, 0);
  return std::move(tracer.trace);
}

} // namespace ptoc::ascend::check
