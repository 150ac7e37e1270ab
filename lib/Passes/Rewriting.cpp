#include "Passes/Rewriting.h"

namespace ptoc {

void rewriteEach(Function &function, Region &region,
                 llvm::function_ref<bool(Op &, const Builder &)> rewrite) {
  const Region original = std::exchange(region, {});
  for (Op *op : original)
    if (!rewrite(*op, Builder(function, region).like(*op)))
      region.push_back(op);
}

void buildEither(const Builder &builder, Sym condition, llvm::function_ref<void(const Builder &)> taken,
                 llvm::function_ref<void(const Builder &)> otherwise) {
  if (condition.isConstant())
    return (condition == 0 ? otherwise : taken)(builder);
  Op *branch = builder.branch(condition);
  taken(builder.into(branch->regions[0]));
  otherwise(builder.into(branch->regions[1]));
}

BufferUses::BufferUses(Op &op) {
  walk({&op}, [&](Op &nested) {
    for (Value *operand : nested.operands)
      if (operand->type.isBuffer())
        all.insert(operand);
    const bool writes =
        nested.has(trait::Writes) || (nested.kind == OpKind::Touch && TouchOp(nested).write());
    if (writes && nested.operands.back()->type.isBuffer())
      written.insert(nested.operands.back());
  });
}

bool BufferUses::conflictsWith(const BufferUses &other) const {
  return llvm::any_of(written, [&](Value *buffer) { return other.all.contains(buffer); }) ||
         llvm::any_of(other.written, [&](Value *buffer) { return all.contains(buffer); });
}

Definitions::Definitions(Op &op) {
  walk({&op}, [&](Op &nested) {
    if (nested.result)
      values.insert(nested.result);
    if (nested.variable)
      variables.insert(nested.variable->identity());
  });
}

bool Definitions::affects(Sym scalar, Sym except) const {
  bool found = false;
  forEachVariable(
      scalar, [&](Sym variable) { found |= variable != except && variables.contains(variable.identity()); });
  return found;
}

Sym replaced(Sym scalar, Sym atom, Sym value) {
  return substitute(scalar, [&](Sym other) { return other == atom ? std::optional(value) : std::nullopt; });
}

int64_t mostElements(llvm::ArrayRef<Sym> sizes) {
  int64_t most = 1;
  for (Sym size : sizes)
    if (__builtin_mul_overflow(most, std::max<int64_t>(size.range().high, 0), &most))
      most = INT64_MAX;
  return most;
}

Sym tripCount(const Op &loop) {
  return ceilDiv(ForOp(loop).stop() - ForOp(loop).start(), ForOp(loop).step());
}

Syms delinearize(Sym index, llvm::ArrayRef<Sym> counts) {
  Syms position(counts.size());
  const auto *outermost = llvm::find_if(counts, [](Sym count) { return count != 1; });
  for (size_t axis = counts.size(); axis-- > 0;) {
    position[axis] = &counts[axis] == outermost ? index : floorMod(index, counts[axis]);
    index = floorDiv(index, counts[axis]);
  }
  return position;
}

} // namespace ptoc
