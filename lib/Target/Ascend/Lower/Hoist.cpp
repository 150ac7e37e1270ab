// hoist: moves instructions that do the same on every trip of the grid ahead of its loop, which always runs.
//
//   for $trip {                            LoadVec %g, %gamma offset=0
//     LoadVec %g, %gamma offset=0          for $trip {
//     LoadVec %a, %x offset=512*$trip  =>    LoadVec %a, %x offset=512*$trip
//     Mul %b, %a, %g                         Mul %b, %a, %g
//   }                                      }
//
// A hoisted tile holds its memory throughout. If the tiles then no longer fit, the block stays as it was.
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

class Invariants {
public:
  explicit Invariants(const Op &loop) {
    walk(loop.body(), [&](const Op &op) {
      if (op.variable)
        varying.insert(op.variable->identity());
      if (op.result)
        declaredInside.insert(op.result);
      if (const auto opcode = opcodeOf(op))
        forEachAccess(op, *opcode, [&](Value *target, bool writes) { writers[target] += writes; });
    });
    varying.insert(loop.variable->identity());
    for (Op *op : loop.body()) {
      if (holdsCheck(op))
        break; // What follows may be safe only if the check passes.
      consider(*op);
    }
  }

  bool contains(const Op *op) const { return hoisted.contains(op); }

private:
  static bool holdsCheck(Op *op) {
    bool found = false;
    walk({op}, [&](const Op &nested) { found |= nested.kind == OpKind::Check; });
    return found;
  }

  bool hasFixedScalars(Op &op) const {
    bool fixed = true;
    forEachSym(op, [&](Sym &scalar) {
      forEachVariable(scalar, [&](Sym variable) { fixed &= !varying.contains(variable.identity()); });
    });
    return fixed;
  }

  void consider(Op &op) {
    // No task writes a buffer that it reads scalars from.
    if (op.kind == OpKind::LoadScalar && hasFixedScalars(op)) {
      hoisted.insert(&op);
      varying.erase(op.variable->identity());
    }
    const std::optional<isa::Opcode> opcode = opcodeOf(op);
    if (!opcode || op.variable || isa::infoOf(*opcode).isSync() || !hasFixedScalars(op))
      return;
    // It must be the only writer of tiles of its own trip, and read nothing that is still written in the
    // loop.
    bool invariant = true;
    forEachAccess(op, *opcode, [&](Value *target, bool writes) {
      invariant &= writers.lookup(target) == writes && (!writes || declaredInside.contains(target));
    });
    llvm::SmallVector<Op *, 8> declarations;
    for (Value *operand : op.operands)
      if (operand->definer)
        declarations.append({operand->definer, storageOf(operand)->definer});
    if (!invariant ||
        !llvm::all_of(declarations, [&](Op *declaration) { return hasFixedScalars(*declaration); }))
      return;
    hoisted.insert(&op);
    hoisted.insert(declarations.begin(), declarations.end());
    forEachAccess(op, *opcode, [&](Value *target, bool) { writers.erase(target); });
  }

  llvm::DenseSet<const SymNode *> varying;
  llvm::DenseSet<const Value *> declaredInside;
  llvm::DenseMap<const Value *, int> writers;
  llvm::DenseSet<const Op *> hoisted;
};

Op *gridLoopOf(const Function &block) {
  Op *last = block.body.empty() ? nullptr : block.body.back();
  return last && isIndependentLoop(*last) ? last : nullptr;
}

} // namespace

void hoistAllInvariants(Function &block) {
  Op *loop = gridLoopOf(block);
  if (!loop)
    return;
  const Invariants invariants(*loop);
  block.body.pop_back();
  for (Op *op : std::exchange(loop->body(), {}))
    (invariants.contains(op) ? block.body : loop->body()).push_back(op);
  block.body.push_back(loop);
}

void hoistInvariants(Function &block, const isa::Machine &machine) {
  requireForm(block, Form::Instructions);
  Op *loop = gridLoopOf(block);
  if (!loop)
    return;
  const Region outer = block.body, inner = loop->body();
  hoistAllInvariants(block);
  const auto fits = [&](isa::Memory memory) {
    return bytesNeeded(block, memory) <= machine.usableBytesOf(memory);
  };
  if (block.body.size() == outer.size() || llvm::all_of(memoriesOf(block), fits))
    return;
  block.body = outer;
  loop->body() = inner;
}

} // namespace ptoc::ascend
