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

struct Reach {
  bool alwaysRuns;        ///< If the loop may have no trips, only constants can leave it.
  int64_t mostInnerBytes; ///< Of the constants that are taken from its inner loops and branches.
};

class Invariants {
public:
  Invariants(const Op &loop, Reach reach) {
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
      if (reach.alwaysRuns || buildsConstant(*op, INT32_MAX))
        consider(*op);
      for (const Region &nested : op->regions)
        walk(nested, [&](Op &inner) {
          if (buildsConstant(inner, reach.mostInnerBytes))
            consider(inner);
        });
    }
  }

  bool contains(const Op *op) const { return hoisted.contains(op); }

private:
  /// As for the positions of a mask. Such an instruction is safe even where its loop or branch would not run.
  static bool buildsConstant(Op &op, int64_t mostBytes) {
    // A fill is as quick as the copy that a hoisted one might need, and takes room.
    bool holds = opcodeOf(op) && opcodeOf(op) != isa::Opcode::Fill && !op.operands.empty();
    const auto requireConstants = [&](Op &user) {
      forEachSym(user, [&](Sym &scalar) { holds &= scalar.isConstant(); });
    };
    requireConstants(op);
    for (Value *operand : op.operands) {
      if (!holds || operand->type.isBuffer())
        return false;
      holds &= bytesOf(storageOf(operand)->type) <= mostBytes;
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

/// `loop` stands in `around`. Gives whether anything moved.
bool hoistFrom(Region &around, Op &loop, Reach reach) {
  const Invariants invariants(loop, reach);
  Region moved;
  walk(loop.body(), [&](Op &op) {
    if (invariants.contains(&op))
      moved.push_back(&op);
  });
  walkRegions(loop.body(), [&](Region &region) {
    std::erase_if(region, [&](const Op *op) { return invariants.contains(op); });
  });
  around.insert(llvm::find(around, &loop), moved.begin(), moved.end());
  return !moved.empty();
}

/// Undoes `hoist` unless the tiles still fit.
bool tryTo(Function &block, const isa::Machine &machine, llvm::function_ref<bool()> hoist) {
  std::vector<std::pair<Region *, Region>> originals;
  walkRegions(block.body, [&](Region &region) { originals.emplace_back(&region, region); });
  const auto fits = [&](isa::Memory memory) {
    return bytesNeeded(block, memory) <= machine.usableBytesOf(memory);
  };
  if (!hoist() || llvm::all_of(memoriesOf(block), fits))
    return true;
  for (auto &[region, original] : originals)
    *region = std::move(original);
  return false;
}

Op *gridLoopOf(const Function &block) {
  Op *last = block.body.empty() ? nullptr : block.body.back();
  return last && isIndependentLoop(*last) ? last : nullptr;
}

} // namespace

void hoistAllInvariants(Function &block) {
  if (Op *loop = gridLoopOf(block))
    hoistFrom(block.body, *loop, {true, 0});
}

void hoistInvariants(Function &block, const isa::Machine &machine) {
  requireForm(block, Form::Instructions);
  Op *loop = gridLoopOf(block);
  if (!loop)
    return;
  constexpr int64_t SmallConstant = 4096;
  for (int64_t mostInnerBytes : {SmallConstant, int64_t{0}})
    if (tryTo(block, machine, [&] { return hoistFrom(block.body, *loop, {true, mostInnerBytes}); }))
      break;
  // A larger constant holds its memory only while its own loop runs.
  tryTo(block, machine, [&] {
    bool moved = false;
    walkRegions(loop->body(), [&](Region &region) {
      for (Op *op : Region(region))
        if (isIndependentLoop(*op))
          moved |= hoistFrom(region, *op, {false, 0});
    });
    return moved;
  });
}

} // namespace ptoc::ascend
