#include "Target/Ascend/Lower/Mixed/Plan.h"

#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Isa/Machine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"

namespace ptoc::ascend {
namespace {

Side sideOf(const Op &nest) { return matmulOf(nest) ? Cube : Vector; }

void forEachNest(Op &op, llvm::function_ref<void(Op &)> visit) {
  walk({&op}, [&](Op &nested) {
    if (nested.kind == OpKind::Nest)
      visit(nested);
  });
}

bool holdsMixedLoop(const Op &loop) {
  bool found = false;
  walk(loop.body(), [&](Op &op) { found |= op.kind == OpKind::For && sidesIn(op) == Both; });
  return found;
}

/// Finds, in each buffer that the vector side writes, one byte that divides the lanes in all its accesses.
class LaneTest {
public:
  explicit LaneTest(llvm::ArrayRef<Op *> loops)
      : inLoops(*loops.front()), inTrip(*loops.back()), trip(*loops.back()) {
    forEachNest(*loops.back(), [&](Op &nest) {
      if (sideOf(nest) == Vector)
        llvm::set_union(written, BufferUses(nest).written);
    });
  }

  bool holds() { return holdsIn(trip.body(), true); }

private:
  /// `isParallel`: every loop between the trip and `region` is independent.
  bool holdsIn(const Region &region, bool isParallel) {
    return llvm::all_of(region, [&](const Op *op) {
      if (op->kind == OpKind::Nest)
        return sideOf(*op) == Cube || llvm::all_of(accessesOf(*op), [&](const Access &access) {
                 return !written.contains(access.buffer) || keepsToItsLane(access, *op, isParallel);
               });
      return llvm::all_of(op->regions, [&](const Region &nested) {
        return holdsIn(nested, isParallel && (op->kind != OpKind::For || ForOp(op).independent()));
      });
    });
  }

  bool keepsToItsLane(const Access &access, const Op &nest, bool isParallel) {
    std::optional<Sym> divide;
    if (const std::optional<int64_t> rows = rowsPerLane(nest)) {
      Sym rowSpan = 1;
      for (auto [stride, extent] : llvm::drop_begin(llvm::zip(access.strides, access.extent)))
        rowSpan = rowSpan + stride * (extent - 1);
      if (!provablyLessOrEqual(rowSpan, access.strides[0]))
        return false;
      divide = (access.offset + access.strides[0] * *rows) * sizeOf(access.dtype);
      // It may move only from one independent trip to another. A private buffer serves them all.
      if (inLoops.contains(access.buffer) ? inLoops.affects(*divide)
                                          : !isParallel && inTrip.affects(*divide, *trip.variable))
        return false;
    }
    return divides.try_emplace(access.buffer, divide).first->second == divide;
  }

  Definitions inLoops, inTrip;
  const Op &trip;
  llvm::DenseSet<const Value *> written;
  llvm::DenseMap<const Value *, std::optional<Sym>> divides; ///< None if the first lane has it all.
};

} // namespace

Side sidesIn(Op &op) {
  int sides = Neither;
  forEachNest(op, [&](const Op &nest) { sides |= sideOf(nest); });
  return static_cast<Side>(sides);
}

std::optional<int64_t> rowsPerLane(const Op &nest) {
  const int64_t rows = ceilDiv(NestOp(nest).extent()[0].range().high, isa::LanesPerGroup);
  return rows < 2 || sweptAxisOf(nest) == 0 ? std::nullopt : std::optional(rows);
}

bool lanesKeepApart(llvm::ArrayRef<Op *> loops) { return LaneTest(loops).holds(); }

Plan::Plan(Op &trips) {
  forEachNest(trips, [&](Op &nest) {
    const BufferUses uses(nest);
    for (Value *buffer : uses.all)
      buffers[buffer].users |= sideOf(nest);
    for (Value *buffer : uses.written)
      buffers[buffer].writers |= sideOf(nest);
  });
  walk(trips.body(), [&](const Op &op) {
    if (op.kind != OpKind::Alloc)
      return;
    const Type &type = op.result->type;
    const int64_t elements = std::clamp<int64_t>(mostElements(type.shape), 1, INT32_MAX);
    buffers[op.result].slotBytes = roundUp(elements * sizeOf(type.dtype), isa::L2LineBytes);
  });
  walk({&trips}, [&](Op &op) {
    if (op.kind == OpKind::For && sidesIn(op) == Both && !holdsMixedLoop(op))
      tryToPipeline(op);
  });
}

/// A stage is a run of nests on one side. Stages of different trips may pass one another if each buffer that
/// outlives a trip, and is written, belongs to one stage.
void Plan::tryToPipeline(Op &loop) {
  Stages stages;
  llvm::MapVector<Value *, std::pair<int, int>> spans; // The first and the last stage that use a buffer.
  Side current = Neither;
  forEachNest(loop, [&](Op &nest) {
    stages.count += std::exchange(current, sideOf(nest)) != sideOf(nest);
    const int stage = stages.ofNest[&nest] = stages.count - 1;
    for (Value *buffer : BufferUses(nest).all)
      spans.try_emplace(buffer, stage, stage).first->second.second = stage;
  });
  const Definitions inside(loop);
  for (Value *buffer : BufferUses(loop).written)
    if (!inside.contains(buffer) && spans[buffer].first != spans[buffer].second)
      return;
  for (const auto &[buffer, span] : spans)
    if (BufferPlan &plan = buffers[buffer]; inside.contains(buffer))
      plan.slots = StageLag * (span.second - span.first) + (plan.users == Both ? StageLag : 1);
  pipelines[&loop] = std::move(stages);
}

int64_t Plan::privateBytes() const {
  int64_t bytes = 0;
  for (const BufferPlan &plan : llvm::make_second_range(buffers))
    bytes += plan.slotBytes * plan.slots;
  return bytes;
}

} // namespace ptoc::ascend
