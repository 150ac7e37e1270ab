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
    return matmul->operands[0]->type.valid.back();
  const std::optional<int> swept = sweptAxisOf(nest);
  return swept ? std::optional(NestOp(nest).extent()[*swept]) : std::nullopt;
}

/// The index of a trip or a round no longer shows that `size` is at least `least`, so this says it outright.
void assumeAtLeast(Op &nest, Sym size, int least) {
  walk({&nest}, [&](Op &op) {
    forEachSym(op, [&](Sym &scalar) { scalar = scalar == size ? max(size, least) : scalar; });
  });
}

void narrowToLane(Op &nest, int64_t rows, Sym lane) {
  const Sym first = lane * rows, own = max(0, min(rows, NestOp(nest).extent()[0] - first));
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
    if (spansRows && op.kind == OpKind::Iota && AxisOp(op).axis() == 0)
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
      const Side sides = sidesIn(*op);
      if (const auto stages = plan.pipelines.find(op); stages != plan.pipelines.end()) {
        buildRounds(here, *op, stages->second);
      } else if (sides == Both) {
        settle(here);
        for (auto [nested, copy] : llvm::zip(op->regions, cloneShell(here, *op).regions))
          buildInTurns(here.into(copy), nested);
      } else {
        takeTurn(here, *op, sides);
        buildOwnPart(here, *op);
      }
    }
    settle(builder);
  }

private:
  struct Use {
    const Value *buffer;
    Side side;
    bool writes;
  };
  /// The stage that is being built.
  struct Cursor {
    const Stages *stages;
    int stage;
    Sym trip;
  };

  void settle(const Builder &builder) {
    if (std::exchange(pending, {}).empty())
      return;
    builder.op(OpKind::Signal, {});
    builder.op(OpKind::Await, {});
  }

  void takeTurn(const Builder &builder, Op &op, Side owner) {
    const BufferUses uses(op);
    if (llvm::any_of(pending, [&](const Use &use) {
          return use.side != owner && llvm::is_contained(use.writes ? uses.all : uses.written, use.buffer);
        }))
      settle(builder);
    for (Value *buffer : uses.all)
      if (plan.buffers.lookup(buffer).isHandedOver())
        pending.push_back({buffer, owner, uses.written.contains(buffer)});
  }

  /// A round waits for the other side's round `StageLag` before it. The first signals cover all earlier work.
  void buildRounds(const Builder &builder, const Op &loop, const Stages &stages) {
    pending.clear();
    for (int i = 0; i < StageLag; ++i)
      builder.op(OpKind::Signal, {});
    const Sym trips = cloner(tripCount(loop));
    Op *rounds = builder.loop("round", 0, trips + StageLag * (stages.count - 1));
    const Builder round = builder.into(rounds->body());
    round.op(OpKind::Await, {});
    for (int stage = 0; stage < stages.count; ++stage) {
      const Sym trip = *rounds->variable - StageLag * stage;
      Op *isUnderWay = round.branch(logicalAnd(lessOrEqual(0, trip), lessThan(trip, trips)));
      cloner.map(*loop.variable, cloner(ForOp(loop).start()) + max(trip, 0) * cloner(ForOp(loop).step()));
      cursor = {&stages, stage, trip};
      for (Op *op : loop.body())
        buildOwnPart(round.into(isUnderWay->body()), *op);
    }
    cursor.reset();
    round.op(OpKind::Signal, {});
    for (int i = 0; i < StageLag; ++i)
      builder.op(OpKind::Await, {});
  }

  /// The trips of a loop now share their private buffers, so they are no longer independent.
  Op &cloneShell(const Builder &builder, Op shell) {
    llvm::for_each(shell.regions, [](Region &region) { region.clear(); });
    shell.unset(attr::independent);
    return *cloner.clone(builder, shell);
  }

  /// What this leaves empty is dead code.
  void buildOwnPart(const Builder &builder, Op &op) {
    if (op.kind == OpKind::Nest) {
      if (sidesIn(op) == side && (!cursor || cursor->stages->ofNest.at(&op) == cursor->stage))
        buildNest(builder.like(op), op);
    } else if (op.kind != OpKind::Alloc) {
      for (auto [nested, copy] : llvm::zip(op.regions, cloneShell(builder, op).regions))
        for (Op *inner : nested)
          buildOwnPart(builder.into(copy), *inner);
    }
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
    const std::optional<int64_t> rows = side == Vector ? rowsPerLane(original) : std::nullopt;
    if (side == Vector && !rows)
      builder = builder.into(builder.branch(equalTo(context.lane, 0))->body());
    llvm::DenseMap<const Value *, Sym> starts; // In slots.
    for (Value *buffer : BufferUses(original).all)
      if (const BufferPlan own = plan.buffers.lookup(buffer); own.slotBytes != 0)
        starts[buffer] = context.group * own.slots + slotOf(builder, own);

    Op &nest = *cloner.clone(builder, original);
    if (const std::optional<Sym> depth = depthOf(original);
        depth && (side == Cube || provablyPositive(*depth)))
      assumeAtLeast(nest, cloner(*depth), 1);
    if (side == Cube)
      for (Sym size : NestOp(original).extent())
        assumeAtLeast(nest, cloner(size), provablyPositive(size));
    if (rows)
      narrowToLane(nest, *rows, context.lane);
    for (Op *op : nest.body())
      for (Value *&operand : op->operands) {
        if (!starts.contains(operand))
          continue;
        const DType dtype = (op->result ? op->result : op->operands[0])->type.dtype;
        const int64_t slotElements = plan.buffers.lookup(operand).slotBytes / sizeOf(dtype);
        op->set(attr::offset(StridedOp(op).offset() + starts[operand] * slotElements));
        operand = context.homes.at(operand);
      }
  }

  Side side;
  const SideContext &context;
  const Plan &plan;
  Cloner cloner;
  std::vector<Use> pending; ///< Of handed-over buffers, since the sides last met.
  std::optional<Cursor> cursor;
};

} // namespace

void buildSide(const Builder &builder, Side side, Op &trips, const SideContext &context) {
  SideBuilder(side, context).buildInTurns(builder, {&trips});
}

} // namespace ptoc::ascend
