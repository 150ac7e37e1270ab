// hoist-scalars: reads a scalar ahead of a loop if it is the same in every trip. Sizes that come from it are
// then known before the loop, so that one task can span that loop and those inside it.
//
//   for $h stop=32 {                             load_scalar $n %lengths offset=$b
//     load_scalar $n %lengths offset=$b    =>    for $h stop=32 {
//     for $i stop=$n { ... }                       for $i stop=$n { ... }
//   }                                            }
#include "Target/Ascend/Lower/HoistScalars.h"

#include "IR/OpViews.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// Takes out of `loop`, which has at least one trip, what can go ahead of it.
Region takeInvariants(Op &loop) {
  const Definitions inside(loop);
  const BufferUses uses(loop);
  const Sym index = *loop.variable;
  Region taken;
  const auto isFixed = [&](Sym scalar) {
    bool holds = true;
    forEachVariable(scalar, [&](Sym variable) {
      holds &= !inside.affects(variable) ||
               llvm::any_of(taken, [&](const Op *op) { return op->variable == variable; });
    });
    return holds;
  };
  for (Op *op : loop.body()) {
    if (op->kind == OpKind::Alloc || op->kind == OpKind::Nest)
      continue;
    if (op->kind == OpKind::LoadScalar) {
      const LoadScalarOp read(op);
      if (isFixed(read.offset()) && !uses.written.contains(read.buffer()) && !inside.contains(read.buffer()))
        taken.push_back(op);
      continue;
    }
    // What follows a check may be safe only once that has passed. Its message names the first trip.
    const auto atFirstTrip = [&](Sym scalar) { return replaced(scalar, index, ForOp(loop).start()); };
    if (op->kind != OpKind::Check || !isFixed(CheckOp(op).condition()) ||
        !llvm::all_of(CheckOp(op).args(), [&](Sym argument) { return isFixed(atFirstTrip(argument)); }))
      break;
    forEachSym(*op, [&](Sym &scalar) { scalar = atFirstTrip(scalar); });
    taken.push_back(op);
  }
  llvm::erase_if(loop.body(), [&](Op *op) { return llvm::is_contained(taken, op); });
  return taken;
}

} // namespace

void hoistScalars(Function &kernel) {
  walkRegions(kernel.body, [](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      if (op->kind == OpKind::For && provablyPositive(tripCount(*op)))
        llvm::append_range(region, takeInvariants(*op));
      region.push_back(op);
    }
  });
}

} // namespace ptoc::ascend
