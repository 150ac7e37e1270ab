// dce: erases what no output, check or print needs.
//
//   %0 = read %x                       %0 = read %x
//   %1 = exp %0
//   %2 = alloc                 =>
//   write %1, %2
//   write %0, %y                       write %0, %y
//
// Nothing reads the temporary %2, so the write to it is dead, and with that the `exp`.
#include "Passes/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Keeps what a check or a write to a parameter needs. A temporary that is only written needs nothing.
class Liveness {
public:
  Liveness(const Function &function, const Region &region) : liveValues(function.valueCount()) {
    for (const Parameter &parameter : function.parameters)
      if (parameter.buffer)
        liveValues[parameter.buffer->id] = true;
    // A read early in a loop can bring a later write to life, so sweep until nothing changes.
    for (size_t before = SIZE_MAX; before != liveOps.size();) {
      before = liveOps.size();
      sweep(region);
    }
  }

  bool isLive(const Op *op) const { return liveOps.contains(op); }

private:
  bool isNeeded(const Op &op) const {
    if (op.has(trait::Writes) || op.kind == OpKind::Free)
      return liveValues[op.operands.back()->id];
    if (op.kind == OpKind::Touch)
      return false;
    if (!op.has(trait::Pure))
      return op.regions.empty() || op.kind == OpKind::Call;
    return op.result ? liveValues[op.result->id] : liveVariables.contains(op.variable->identity());
  }

  /// Whether anything in the region lives.
  bool sweep(const Region &region) {
    bool any = false;
    for (Op *op : llvm::reverse(region)) {
      bool live = isNeeded(*op);
      for (const Region &nested : op->regions)
        live |= sweep(nested);
      any |= live;
      if (live)
        keep(*op);
    }
    return any;
  }

  void keep(Op &op) {
    if (!liveOps.insert(&op).second)
      return;
    if (op.kind == OpKind::Grid || op.kind == OpKind::Call)
      for (Op *footprint : op.regions.back())
        keep(*footprint);
    for (const Value *operand : op.operands)
      liveValues[operand->id] = true;
    forEachSym(op, [&](Sym &scalar) {
      if (!scalar.isConstant())
        forEachVariable(scalar, [&](Sym variable) { liveVariables.insert(variable.identity()); });
    });
  }

  std::vector<bool> liveValues;
  llvm::DenseSet<const SymNode *> liveVariables;
  llvm::DenseSet<const Op *> liveOps;
};

} // namespace

void eraseDeadCode(const Function &function, Region &region) {
  const Liveness liveness(function, region);
  walkRegions(region,
              [&](Region &ops) { llvm::erase_if(ops, [&](Op *op) { return !liveness.isLive(op); }); });
}

void eraseDeadCode(Function &function) { eraseDeadCode(function, function.body); }

} // namespace ptoc
