#include "Passes/Nest/Tasks.h"

#include "Passes/Nest/Access.h"
#include "Passes/Nest/TripBounds.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

namespace ptoc {
namespace {

void eraseAll(Region &region, std::initializer_list<OpKind> kinds) {
  walkRegions(region, [&](Region &ops) {
    llvm::erase_if(ops, [&](const Op *op) { return llvm::is_contained(kinds, op->kind); });
  });
}

/// The first element of `buffer` that any trip touches, and the one past the last, if those can be known.
std::optional<std::pair<Sym, Sym>> rangeTouched(Op &loop, const Value *buffer, const TripBounds &bounds) {
  std::optional<std::pair<Sym, Sym>> range;
  bool isKnown = true;
  walk(loop.body(), [&](const Op &op) {
    isKnown &= op.has(trait::Strided) || !llvm::is_contained(op.operands, buffer);
    if (op.kind != OpKind::Nest)
      return;
    for (const Access &access : accessesOf(op)) {
      if (!isKnown || access.buffer != buffer)
        continue;
      const std::optional<Sym> first = bounds.lowest(access.offset),
                               end = bounds.highest(access.offset + spanOf(access));
      isKnown = first && end && !access.isRemapped() && access.dtype == buffer->type.dtype;
      if (isKnown)
        range =
            range ? std::pair(min(range->first, *first), max(range->second, *end)) : std::pair(*first, *end);
    }
  });
  return isKnown ? range : std::nullopt;
}

/// Copies `region`, entering each of `loops` for the one trip at its `position`.
void cloneAt(const Builder &builder, Cloner &cloner, const Region &region, llvm::ArrayRef<Op *> loops,
             llvm::ArrayRef<Sym> position) {
  for (const Op *op : region) {
    if (loops.empty() || op != loops[0]) {
      cloner.clone(builder, *op);
      continue;
    }
    cloner.map(*op->variable, cloner(ForOp(op).start()) + position[0] * cloner(ForOp(op).step()));
    cloneAt(builder, cloner, op->body(), loops.drop_front(), position.drop_front());
  }
}

} // namespace

std::optional<Region> checksOf(Function &kernel, Op &loop) {
  Region checks;
  Cloner().clone(Builder(kernel, checks), loop);
  eraseAll(checks, {OpKind::Nest, OpKind::Sort});
  eraseDeadCode(kernel, checks);
  const BufferUses uses(loop);
  bool needsResults = false;
  walk(checks, [&](const Op &op) {
    needsResults |=
        op.kind == OpKind::Alloc || (op.kind == OpKind::LoadScalar && uses.written.contains(op.operands[0]));
  });
  return needsResults ? std::nullopt : std::optional(checks);
}

std::vector<Op *> gridLoopsOf(Op &loop) {
  const Definitions inside(loop);
  std::vector<Op *> loops;
  for (Op *next = &loop; isIndependentLoop(*next) && !inside.affects(tripCount(*next));) {
    loops.push_back(next);
    Region work;
    llvm::copy_if(next->body(), std::back_inserter(work), [](const Op *op) {
      return op->kind != OpKind::Let && op->kind != OpKind::LoadScalar && op->kind != OpKind::Check;
    });
    if (work.size() != 1)
      break;
    next = work[0];
    // A scalar read before the inner loop must not see what that loop writes.
    const BufferUses innerUses(*next);
    if (llvm::any_of(loops.back()->body(), [&](const Op *op) {
          return op->kind == OpKind::LoadScalar && innerUses.written.contains(op->operands[0]);
        }))
      break;
  }
  return loops;
}

void buildTaskFootprints(const Builder &builder, Op &loop) {
  const Definitions inside(loop);
  const BufferUses uses(loop);
  const TripBounds bounds(loop);
  for (Value *buffer : uses.all) {
    if (inside.contains(buffer))
      continue;
    const bool writes = uses.written.contains(buffer);
    Op *touch = builder.op(OpKind::Touch, {buffer}, {attr::write(writes)});
    // A range that moves may keep clear of the task's other calls.
    const auto range = writes ? rangeTouched(loop, buffer, bounds) : std::nullopt;
    if (!range || range->first.isConstant())
      continue;
    const Sym size = product(buffer->type.shape), first = min(max(range->first, 0), size);
    touch->attrs.insert(touch->attrs.end(), {attr::bytes(sizeOf(buffer->type.dtype)), attr::offset(first),
                                             attr::extent(Syms{max(min(range->second, size), first) - first}),
                                             attr::strides(Syms{1})});
  }
}

Syms tripCountsOf(llvm::ArrayRef<Op *> loops) {
  Syms counts;
  for (const Op *loop : loops)
    counts.push_back(max(tripCount(*loop), 0));
  return counts;
}

Region cloneTrip(Function &kernel, Op &loop, llvm::ArrayRef<Op *> loops, llvm::ArrayRef<Sym> position) {
  Region trip;
  Cloner cloner;
  cloneAt(Builder(kernel, trip), cloner, {&loop}, loops, position);
  eraseAll(trip, {OpKind::Check});
  return trip;
}

} // namespace ptoc
