// scalars-on-device: does in tensors the arithmetic of a scalar that is read from one tensor only to fill
// another, such as a counter. The host then need not wait for the device, and the loop may become a task.
//
//   scalar $n %0 index=[0]                    %1 = view %0 offset=[0] : i64[1]
//                                       =>    %2 = full value=$step : i64[1]
//   %3 = full value=$n + $step : i64[1]       %3 = add %1, %2
#include "Target/Ascend/Lower/ScalarsOnDevice.h"

#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// Whether `scalar` has `variable` only in sums and products, whose low bits tensors get right.
bool isPolynomialIn(Sym scalar, Sym variable) {
  return llvm::all_of(termsOf(scalar), [&](const SymTerm &term) {
    const Sym atom = term.atom;
    return atom == variable || !mentions(atom, variable) ||
           ((atom.isWrapped() || atom.isApply(ScalarOp::Mul)) && isPolynomialIn(atom.lhs(), variable) &&
            isPolynomialIn(atom.rhs(), variable));
  });
}

/// `scalar` as a tensor of one element, given `variable` as one.
Value *tensorOf(const Builder &builder, Sym scalar, Sym variable, Value *element) {
  const auto splat = [&](Sym value) { return builder.full(value, element->type); };
  Value *total = nullptr;
  const auto add = [&](Value *x) { total = total ? builder.elementwise(OpKind::Add, {total, x}) : x; };
  Sym rest = scalar;
  for (const auto &[coefficient, atom] : termsOf(scalar)) {
    if (!mentions(atom, variable))
      continue;
    rest = rest - atom * coefficient;
    Value *x = atom == variable ? element : tensorOf(builder, atom.lhs(), variable, element);
    if (atom.isApply(ScalarOp::Mul))
      x = builder.elementwise(OpKind::Mul, {x, tensorOf(builder, atom.rhs(), variable, element)});
    add(coefficient == 1 ? x : builder.elementwise(OpKind::Mul, {x, splat(coefficient)}));
  }
  if (rest != 0 || !total)
    add(splat(wrapped(rest)));
  return total;
}

bool isComputed(const Value *x) {
  const Op &op = *x->definer;
  return op.kind == OpKind::Read ? op.operands[0]->definer != nullptr
                                 : !op.has(trait::Layout) || isComputed(op.operands[0]);
}

/// The reads that only `full` operations need, by their variables.
llvm::DenseMap<const SymNode *, const Op *> movableReadsIn(const Function &kernel) {
  llvm::DenseMap<const SymNode *, const Op *> reads;
  walk(kernel.body, [&](Op &op) {
    const bool fillsIntegers =
        op.kind == OpKind::Full && llvm::is_contained({DType::I32, DType::I64}, op.result->type.dtype);
    const auto pin = [&](Sym &scalar) {
      forEachVariable(scalar, [&](Sym variable) { reads.erase(variable.identity()); });
    };
    if (fillsIntegers)
      llvm::for_each(llvm::concat<Sym>(op.result->type.shape, op.result->type.valid), pin);
    else
      forEachSym(op, pin);
    std::optional<Sym> only;
    const Sym value = fillsIntegers ? FullOp(op).value() : 0;
    forEachVariable(value, [&](Sym variable) {
      if (!reads.contains(variable.identity()))
        return;
      if (only.value_or(variable) == variable && isPolynomialIn(value, variable))
        only = variable;
      else
        reads.erase(variable.identity());
    });
    if (op.kind == OpKind::Element &&
        llvm::is_contained({DType::I32, DType::I64}, op.operands[0]->type.dtype) &&
        isComputed(op.operands[0]))
      reads[op.variable->identity()] = &op;
  });
  return reads;
}

} // namespace

void keepScalarsOnDevice(Function &kernel) {
  const llvm::DenseMap<const SymNode *, const Op *> reads = movableReadsIn(kernel);
  if (reads.empty())
    return;
  walkRegions(kernel.body, [&](Region &region) {
    rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
      const Op *read = nullptr;
      if (op.kind == OpKind::Full)
        forEachVariable(FullOp(op).value(),
                        [&](Sym variable) { read = read ? read : reads.lookup(variable.identity()); });
      if (!read)
        return false;
      const Type &source = read->operands[0]->type, &result = op.result->type;
      Value *element =
          builder.value(OpKind::View, {read->operands[0]}, Type::whole(source.dtype, Syms(source.rank(), 1)),
                        {attr::offsets(ElementOp(read).index())});
      element = builder.value(OpKind::Reshape, {builder.cast(element, DType::I64)},
                              Type::whole(DType::I64, Syms(result.rank(), 1)));
      op.operands = {
          builder.cast(tensorOf(builder, FullOp(op).value(), *read->variable, element), result.dtype)};
      op.kind = OpKind::Broadcast;
      op.attrs.clear();
      builder.append(op);
      return true;
    });
  });
  eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
