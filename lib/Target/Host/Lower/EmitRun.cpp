#include "Target/Host/Lower/EmitRun.h"

#include "IR/OpViews.h"
#include "Target/Host/Lower/Cost.h"
#include "Target/Host/Lower/EmitSweep.h"

#include "llvm/ADT/SetVector.h"

namespace ptoc::host {
namespace {

/// While the later sweeps work in the cache, memory would be idle. The busiest of them fetches what the first
/// will read next.
const Sweep *choosePrefetcher(llvm::ArrayRef<Sweep> sweeps) {
  const Sweep *busiest = nullptr;
  for (const Sweep &sweep : sweeps.drop_front())
    if (sweep.domain == sweeps.front().domain && sweep.domain.laneAxis() == 1 &&
        (!busiest || cyclesPerVector(sweep.ops) > cyclesPerVector(busiest->ops)))
      busiest = &sweep;
  return busiest;
}

llvm::SmallSetVector<const Op *, 4> streamedLoads(const Sweep &sweep, const Uses &uses) {
  llvm::SmallSetVector<const Op *, 4> loads;
  for (const Op *op : sweep.ops)
    for (const Value *operand : op->operands)
      if (uses.isReadInPlace(operand) && !operand->definer->operands[0]->definer &&
          domainOf(operand->type) == sweep.domain && StridedOp(operand->definer).strides()[0] != 0)
        loads.insert(operand->definer);
  return loads;
}

/// A burst of stores after long arithmetic would wait for memory, whether it bypassed the cache or not.
Prefetches planPrefetches(llvm::ArrayRef<Sweep> sweeps, const Uses &uses) {
  Prefetches plan{choosePrefetcher(sweeps), streamedLoads(sweeps.front(), uses).takeVector()};
  if (!plan.issuer || llvm::none_of(plan.issuer->ops, [](const Op *op) { return op->has(trait::Expensive); }))
    return plan;
  for (const Sweep &later : llvm::make_range(plan.issuer + 1, sweeps.end()))
    for (const Op *op : later.ops)
      if (op->kind == OpKind::Store && later.domain == plan.issuer->domain && !op->operands[1]->definer &&
          StridedOp(op).strides()[1] == 1)
        plan.stores.push_back(op);
  return plan;
}

} // namespace

bool isRecomputed(const Value *value, const Uses &uses) {
  const OpKind kind = value->definer->kind;
  return uses.isReadInPlace(value) ||
         ((kind == OpKind::Full || kind == OpKind::Iota) && !uses.isMultiplied(value));
}

void emitRun(llvm::ArrayRef<const Op *> ops, Frame &frame) {
  if (ops.empty())
    return;
  const SweepPlan plan = planSweeps(ops, frame.uses);
  for (const Value *tile : plan.usedAfterwards)
    frame.allocate(tile);
  const int64_t mark = frame.mark();
  for (const Value *tile : plan.usedBetweenSweeps)
    frame.allocate(tile);

  const Prefetches prefetches = planPrefetches(plan.sweeps, frame.uses);
  for (const Sweep &sweep : plan.sweeps) {
    const Code nest = emitSweep(sweep, prefetches, frame);
    if (const Location *location = sweep.ops.back()->location)
      frame.scalars.code().line("// line {0}", location->line);
    frame.scalars.code().append(nest);
  }
  frame.release(mark);
}

} // namespace ptoc::host
