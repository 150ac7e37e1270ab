// Both sides follow the trip's control flow, and meet at the same places in it. Each keeps its own nests.
#include "IR/Cloner.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Plan.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// The extent that a nest sums over, if any.
std::optional<Sym> depthOf(const Op &nest) {
  if (const Op *matmul = matmulOf(nest))
    return MatmulOp(matmul).left()->type.valid.back();
  const std::optional<int> swept = sweptAxisOf(nest);
  return swept ? std::optional(NestOp(nest).extent()[*swept]) : std::nullopt;
}

/// The index of a trip or a round no longer shows that `size` is at least `least`, so this says it outright.
void assumeAtLeast(Op &nest, Sym size, int least) {
  walk({&nest}, [&](Op &op) {
    forEachSym(op, [&](Sym &scalar) { scalar = scalar == size ? max(size, least) : scalar; });
  });
}

void narrowToHalf(Op &nest, Sym rows, Sym half) {
  const Sym first = half * rows, own = max(0, min(rows, NestOp(nest).extent()[0] - first));
  walk({&nest}, [&](Op &op) {
    bool spansRows = op.result && op.result->type.shape[0] != 1;
    if (spansRows)
      op.result->type.shape[0] = op.result->type.valid[0] = own;
    if (op.has(trait::HasExtent) && ExtentOp(op).extent()[0] != 1) {
      Syms extent(ExtentOp(op).extent());
      extent[0] = own;
      op.set(attr::extent(extent));
      spansRows = true;
    }
    if (spansRows && op.has(trait::Strided))
      op.set(attr::offset(StridedOp(op).offset() + first * StridedOp(op).strides()[0]));
    if (spansRows && op.kind == OpKind::Iota && IotaOp(op).axis() == 0)
      op.set(attr::start(IotaOp(op).start() + first));
  });
}

class SideBuilder {
public:
  SideBuilder(Side side, const SideContext &context) : side(side), context(context), plan(context.plan) {}

  /// Leaves nothing pending, so a region can be skipped or repeated.
  void buildInTurns(const Builder &builder, const Region &region) {
    for (Op *op : region) {
      const Builder here = builder.like(*op);
      if (const auto overlap = plan.overlaps.find(op); overlap != plan.overlaps.end()) {
        buildRounds(here, *op, overlap->second);
      } else if (plan.meetsWithin(*op)) {
        settle(here);
        for (auto [nested, copy] : llvm::zip(op->regions, cloneShell(here, *op).regions))
          buildInTurns(here.into(copy), nested);
      } else if (const Side owner = sidesIn(*op); owner == Neither) {
        buildOwnPart(here, *op);
      } else {
        takeTurn(here, *op, owner);
        buildOwnPart(here, *op);
      }
    }
    settle(builder);
  }

private:
  /// A use of a buffer that some other core may not follow yet.
  struct Use {
    Value *buffer;
    Side side;
    bool writes;
    int meetingsSince = 0;
  };
  /// The tick of an overlapped loop that is being built.
  struct Cursor {
    const Overlap *overlap;
    int tick;
    Sym trip;
  };

  int meetingsDue(const Use &use, Side next) const {
    return plan.buffers.lookup(use.buffer).meetingsBetween(use.side, next) - use.meetingsSince;
  }

  void notePending(Op &op, Side owner, int meetingsSince) {
    const BufferUses uses(op);
    for (Value *buffer : uses.all)
      if (const BufferPlan own = plan.buffers.lookup(buffer); own.isHandedOver() || own.crossesHalves)
        pending.push_back({buffer, owner, uses.written.contains(buffer), meetingsSince});
    forgetSettled();
  }

  void forgetSettled() {
    std::erase_if(pending, [&](const Use &use) {
      return meetingsDue(use, Cube) <= 0 && meetingsDue(use, Vector) <= 0;
    });
  }

  void meet(const Builder &builder) {
    builder.op(OpKind::Signal, {});
    builder.op(OpKind::Await, {});
    for (Use &use : pending)
      ++use.meetingsSince;
    forgetSettled();
  }

  void settle(const Builder &builder) {
    while (!pending.empty())
      meet(builder);
  }

  void takeTurn(const Builder &builder, Op &op, Side owner) {
    const BufferUses uses(op);
    const auto isInTheWay = [&](const Use &use) {
      return meetingsDue(use, owner) > 0 && (use.writes ? uses.all : uses.written).contains(use.buffer);
    };
    while (llvm::any_of(pending, isInTheWay))
      meet(builder);
    // Two meetings order all three cores, whatever the analysis of buffers says.
    for (int i = 0; context.meetsAfterEachNest && i < 2; ++i)
      meet(builder);
    notePending(op, owner, 0);
  }

  /// A round has the ticks of one trip's turn. The first signals count as a meeting after all earlier work,
  /// and the last waits as one after the loop.
  void buildRounds(const Builder &builder, Op &op, const Overlap &overlap) {
    while (llvm::any_of(pending, [&](const Use &use) { return meetingsDue(use, Vector) > 1; }))
      meet(builder);
    pending.clear();
    for (int i = 0; i < overlap.lag; ++i)
      builder.op(OpKind::Signal, {});
    const Sym trips = cloner(tripCount(op));
    const int lastStage = overlap.lastTick / overlap.ticksPerTrip;
    Op *rounds = builder.loop("round", 0, trips + lastStage);
    const Builder round = builder.into(rounds->body());
    for (int tick = 0; tick < overlap.ticksPerTrip; ++tick) {
      round.op(OpKind::Await, {});
      for (int stage = 0; stage <= lastStage; ++stage)
        buildTick(round, op, {&overlap, stage * overlap.ticksPerTrip + tick, *rounds->variable - stage},
                  trips);
      round.op(OpKind::Signal, {});
    }
    for (int i = 0; i < overlap.lag; ++i)
      builder.op(OpKind::Await, {});
    notePending(op, Vector, 1);
  }

  void buildTick(const Builder &round, const Op &op, const Cursor &at, Sym trips) {
    const auto isDue = [&](const auto &entry) { return entry.second == at.tick; };
    if (llvm::none_of(at.overlap->tickOf, isDue))
      return;
    Op *isUnderWay = round.branch(logicalAnd(lessOrEqual(0, at.trip), lessThan(at.trip, trips)));
    const ForOp loop(op);
    cloner.map(*op.variable, cloner(loop.start()) + max(at.trip, 0) * cloner(loop.step()));
    cursor = at;
    for (Op *inner : op.body())
      buildOwnPart(round.into(isUnderWay->body()), *inner);
    cursor.reset();
  }

  /// Trips that share their private buffers are no longer independent.
  Op &cloneShell(const Builder &builder, Op shell) {
    walk(shell.regions.empty() ? Region() : Region(shell.body()), [&](const Op &op) {
      if (op.kind == OpKind::Alloc)
        shell.unset(attr::independent);
    });
    llvm::for_each(shell.regions, [](Region &region) { region.clear(); });
    return *cloner.clone(builder, shell);
  }

  bool isDueNow(const Op &op) const {
    if (!cursor)
      return true;
    const auto tick = cursor->overlap->tickOf.find(&op);
    return tick == cursor->overlap->tickOf.end() || tick->second == cursor->tick;
  }

  /// What this leaves empty is dead code.
  void buildOwnPart(const Builder &builder, Op &op) {
    if (op.kind == OpKind::Alloc || !isDueNow(op))
      return;
    if (op.kind == OpKind::Nest) {
      if (sidesIn(op) == side)
        buildNest(builder.like(op), op);
      return;
    }
    for (auto [nested, copy] : llvm::zip(op.regions, cloneShell(builder, op).regions))
      for (Op *inner : nested)
        buildOwnPart(builder.into(copy), *inner);
  }

  /// The slot of a buffer that is handed over is hidden from the simplifier, so that the checker can see it.
  Sym slotOf(const Builder &builder, const BufferPlan &buffer) const {
    if (buffer.slots == 1)
      return 0;
    if (!buffer.isHandedOver())
      return floorMod(cursor->trip, buffer.slots);
    return scalarStep(builder, "ring", ScalarOp::Mod, cursor->trip, buffer.slots, DType::I32);
  }

  void buildNest(Builder builder, Op &original) {
    const bool isShared = side == Vector && context.half;
    const std::optional<Sym> rows = isShared ? rowsPerHalf(original) : std::nullopt;
    if (isShared && !rows)
      builder = builder.into(builder.branch(equalTo(*context.half, 0))->body());
    llvm::DenseMap<const Value *, Sym> starts; // In slots.
    for (Value *buffer : BufferUses(original).all)
      if (const BufferPlan own = plan.buffers.lookup(buffer); own.slotBytes)
        starts[buffer] = context.group * own.slots + slotOf(builder, own);

    Op &nest = *cloner.clone(builder, original);
    if (const std::optional<Sym> depth = depthOf(original);
        depth && (side == Cube || provablyPositive(*depth)))
      assumeAtLeast(nest, cloner(*depth), 1);
    if (side == Cube)
      for (Sym size : NestOp(original).extent())
        assumeAtLeast(nest, cloner(size), provablyPositive(size));
    if (rows)
      narrowToHalf(nest, cloner(*rows), *context.half);
    for (Op *op : nest.body())
      for (Value *&operand : op->operands) {
        if (!starts.contains(operand))
          continue;
        const DType dtype = (op->result ? op->result : op->operands[0])->type.dtype;
        const Sym slotElements = floorDiv(*plan.buffers.lookup(operand).slotBytes, sizeOf(dtype));
        op->set(attr::offset(StridedOp(op).offset() + starts[operand] * slotElements));
        operand = context.homes.at(operand);
      }
  }

  Side side;
  const SideContext &context;
  const Plan &plan;
  Cloner cloner;
  std::vector<Use> pending;
  std::optional<Cursor> cursor;
};

} // namespace

void buildSide(const Builder &builder, Side side, Op &trips, const SideContext &context) {
  SideBuilder(side, context).buildInTurns(builder, {&trips});
}

} // namespace ptoc::ascend
