// simplify: folds constant control flow, repeated operations and chains of views.
//
//   if cond=1 {
//     %1 = view %0 offset=[8]          %1 = view %0 offset=[8]
//     %2 = view %1 offset=[4]          %2 = view %0 offset=[12]
//     %3 = exp %2              =>      %3 = exp %2
//     %4 = exp %2
//     %5 = add %3, %4                  %5 = add %3, %3
//   }
//
// What is left without a use, as %1 is here, is for `dce` to erase.
#include "IR/OpViews.h"
#include "Passes/Passes.h"
#include "Passes/Redundancy.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {
namespace {

bool isIdentity(const Op &op) {
  if (!op.has(trait::Layout) || op.result->type != op.operands[0]->type)
    return false;
  if (op.kind == OpKind::View)
    return !hasSteps(op) && llvm::all_of(WindowOp(op).offsets(), [](Sym offset) { return offset == 0; });
  if (op.kind == OpKind::Permute)
    return llvm::all_of(llvm::enumerate(PermuteOp(op).order()),
                        [](auto axis) { return axis.value() == axis.index(); });
  return true;
}

/// Lets a layout operation skip the one before it.
void shortenLayoutChain(Op &op) {
  const Op &source = *op.operands[0]->definer;
  if (source.kind == OpKind::Full && op.kind != OpKind::Bitcast) {
    op.kind = OpKind::Full;
    op.attrs = source.attrs;
    op.operands.clear();
  } else if (source.kind == op.kind && op.kind == OpKind::Reshape) {
    op.operands = source.operands;
  } else if (source.kind == op.kind && op.kind == OpKind::View && !hasSteps(source)) {
    Syms offset;
    for (auto [outer, inner] : llvm::zip(WindowOp(op).offsets(), WindowOp(source).offsets()))
      offset.push_back(outer + inner);
    op.set(attr::offsets(offset));
    op.operands = source.operands;
  }
}

bool doesNothing(const Op &op) {
  if (op.has(trait::Writes | trait::HasExtent))
    return llvm::is_contained(ExtentOp(op).extent(), Sym(0));
  if (op.kind == OpKind::For)
    return provablyLessOrEqual(ForOp(op).stop(), ForOp(op).start());
  return op.kind == OpKind::Check && provablyPositive(CheckOp(op).condition());
}

class Simplifier {
public:
  void simplifyRegion(Region &region) {
    RedundancyTable earlier;
    append(std::exchange(region, {}), region, earlier);
  }

private:
  void append(const Region &ops, Region &out, RedundancyTable &earlier) {
    for (Op *op : ops) {
      applyReplacements(*op);
      if (doesNothing(*op))
        continue;
      if (const Region *body = regionThatRunsOnce(*op))
        append(*body, out, earlier);
      else if (!isRedundant(*op, earlier))
        keep(*op, out);
    }
  }

  void applyReplacements(Op &op) {
    for (Value *&operand : op.operands)
      if (Value *twin = values.lookup(operand))
        operand = twin;
    if (!variables.empty())
      forEachSym(op, [&](Sym &scalar) {
        scalar = substitute(scalar, [&](Sym atom) { return variables.lookup(atom.identity()); });
      });
  }

  const Region *regionThatRunsOnce(const Op &op) {
    if (op.kind == OpKind::If && IfOp(op).condition().isConstant())
      return &op.regions[IfOp(op).condition() == 0];
    if (op.kind != OpKind::For || tripCount(op) != 1)
      return nullptr;
    variables[op.variable->identity()] = ForOp(op).start();
    return &op.body();
  }

  bool isRedundant(Op &op, RedundancyTable &earlier) {
    if (op.has(trait::Layout) && op.operands[0]->definer)
      shortenLayoutChain(op);
    if (isIdentity(op)) {
      values[op.result] = op.operands[0];
      return true;
    }
    if ((!op.has(trait::Pure) && op.kind != OpKind::Check) || op.kind == OpKind::Alloc)
      return false;
    const Op *twin = earlier.canonical(&op, op.kind == OpKind::Read ? writeCounts[op.operands[0]] : 0);
    if (twin != &op && op.result)
      values[op.result] = twin->result;
    if (twin != &op && op.variable)
      variables[op.variable->identity()] = twin->variable;
    return twin != &op;
  }

  void keep(Op &op, Region &out) {
    if (op.has(trait::Writes))
      ++writeCounts[op.operands.back()];
    for (Region &nested : op.regions)
      simplifyRegion(nested);
    out.push_back(&op);
  }

  llvm::DenseMap<const Value *, Value *> values;
  llvm::DenseMap<const SymNode *, std::optional<Sym>> variables;
  llvm::DenseMap<const Value *, uint64_t> writeCounts;
};

} // namespace

void simplify(Function &function) { Simplifier().simplifyRegion(function.body); }

} // namespace ptoc
