// simplify: folds constant control flow, repeated operations, chains of views and reads of an `iota`.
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
#include "Passes/Nest/StridedView.h"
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

/// The element of `x` at `index`, if that is a position which needs no memory.
std::optional<Sym> positionAt(const Value *x, Syms index) {
  const Op &op = *x->definer;
  if (op.kind == OpKind::Iota)
    return IotaOp(op).start() + (x->type.shape[IotaOp(op).axis()] == 1 ? 0 : index[IotaOp(op).axis()]);
  if (op.kind == OpKind::View) {
    for (auto [at, offset, step] : llvm::zip(index, WindowOp(op).offsets(), stepsOf(op)))
      at = offset + at * step;
    return positionAt(op.operands[0], index);
  }
  if (op.kind != OpKind::Reshape)
    return std::nullopt;
  const std::optional<llvm::SmallVector<int>> axes = axesKeptBy(op);
  if (!axes)
    return std::nullopt;
  Syms source;
  for (int axis : *axes)
    source.push_back(axis < 0 ? 0 : index[axis]);
  return positionAt(op.operands[0], source);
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
    if (const std::optional<Sym> known = op.kind == OpKind::Element
                                             ? positionAt(op.operands[0], Syms(ElementOp(op).index()))
                                             : std::nullopt) {
      variables[op.variable->identity()] = known;
      return true;
    }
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
