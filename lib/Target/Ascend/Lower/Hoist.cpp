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
  Invariants(const Op &loop, bool looksInside) {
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
      for (const Region &nested : op->regions)
        walk(nested, [&](Op &inner) {
          if (looksInside && buildsSmallConstant(inner))
            consider(inner);
        });
    }
  }

  bool contains(const Op *op) const { return hoisted.contains(op); }

private:
  /// As for the positions of a mask. Such an instruction is safe even where its loop or branch would not run.
  static bool buildsSmallConstant(Op &op) {
    constexpr int64_t MostBytes = 4096;
    bool holds = opcodeOf(op) && !op.operands.empty();
    const auto requireConstants = [&](Op &user) {
      forEachSym(user, [&](Sym &scalar) { holds &= scalar.isConstant(); });
    };
    requireConstants(op);
    for (Value *operand : op.operands) {
      if (!holds || operand->type.isBuffer())
        return false;
      holds &= bytesOf(storageOf(operand)->type) <= MostBytes;
      requireConstants(*operand->definer);
    }
    return holds;
  }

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

void hoistFrom(Function &block, Op &loop, bool looksInside) {
  const Invariants invariants(loop, looksInside);
  block.body.pop_back();
  walk(loop.body(), [&](Op &op) {
    if (invariants.contains(&op))
      block.body.push_back(&op);
  });
  walkRegions(loop.body(), [&](Region &region) {
    std::erase_if(region, [&](const Op *op) { return invariants.contains(op); });
  });
  block.body.push_back(&loop);
}

Op *gridLoopOf(const Function &block) {
  Op *last = block.body.empty() ? nullptr : block.body.back();
  return last && isIndependentLoop(*last) ? last : nullptr;
}

} // namespace

void hoistAllInvariants(Function &block) {
  if (Op *loop = gridLoopOf(block))
    hoistFrom(block, *loop, false);
}

void hoistInvariants(Function &block, const isa::Machine &machine) {
  requireForm(block, Form::Instructions);
  Op *loop = gridLoopOf(block);
  if (!loop)
    return;
  std::vector<std::pair<Region *, Region>> originals;
  walkRegions(block.body, [&](Region &region) { originals.emplace_back(&region, region); });
  const size_t before = block.body.size();
  const auto fits = [&](isa::Memory memory) {
    return bytesNeeded(block, memory) <= machine.usableBytesOf(memory);
  };
  for (bool looksInside : {true, false}) {
    hoistFrom(block, *loop, looksInside);
    if (block.body.size() == before || llvm::all_of(memoriesOf(block), fits))
      return;
    for (auto &[region, original] : originals)
      *region = original;
  }
}

} // namespace ptoc::ascend
