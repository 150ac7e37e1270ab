#include "Passes/Nest/Nest.h"

#include "IR/TypeRules.h"
#include "Passes/Nest/Access.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc {

void forEachExtent(Op &op, llvm::function_ref<void(Syms &)> visit) {
  if (op.result) {
    visit(op.result->type.shape);
    visit(op.result->type.valid);
  }
  if (op.has(trait::HasExtent)) {
    Syms extent(ExtentOp(op).extent());
    visit(extent);
    op.set(attr::extent(extent));
  }
}

const Op *matmulOf(const Op &nest) {
  const auto found = llvm::find_if(nest.body(), [](const Op *op) { return op->kind == OpKind::Matmul; });
  return found == nest.body().end() ? nullptr : *found;
}

std::optional<int> sweptAxisOf(const Op &nest) { return NestOp(nest).axis(); }

void remapAxes(Op &nest, llvm::ArrayRef<int> sources) {
  walk({&nest}, [&](Op &op) {
    forEachExtent(op, [&](Syms &extent) { extent = remapped(extent, sources, Sym(1)); });
    if (op.has(trait::Strided))
      op.set(attr::strides(remapped(Syms(StridedOp(op).strides()), sources, Sym(0))));
    if (const std::optional<int> axis = op.get(attr::axis))
      op.set(attr::axis(static_cast<int>(llvm::find(sources, *axis) - sources.begin())));
  });
}

void addOuterAxis(Op &nest, Sym count, llvm::ArrayRef<Sym> strides) {
  llvm::SmallVector<int> axes{UnitAxis};
  if (const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
      extent.size() > 1 || extent[0] != 1 || sweptAxisOf(nest))
    llvm::append_range(axes, llvm::seq(static_cast<int>(extent.size())));
  remapAxes(nest, axes);
  const auto span = [&](Op &op) { forEachExtent(op, [&](Syms &sizes) { sizes[0] = count; }); };
  span(nest);
  for (Op *op : nest.body()) {
    bool moves = op->kind == OpKind::Matmul || llvm::any_of(op->operands, [](Value *x) {
                   return !x->type.isBuffer() && x->type.shape[0] != 1;
                 });
    if (op->has(trait::Strided)) {
      Syms all(StridedOp(op).strides());
      all[0] = strides.front();
      strides = strides.drop_front();
      op->set(attr::strides(all));
      moves |= all[0] != 0;
    }
    if (moves)
      span(*op);
  }
}

bool isSingledOut(const Op &nest, int axis) {
  const auto namesAxis = [&](const Op *op) { return op->get(attr::axis) == axis; };
  return namesAxis(&nest) || llvm::any_of(nest.body(), namesAxis);
}

bool canMergeAxes(const Op &nest, int axis) {
  if (isSingledOut(nest, axis) || isSingledOut(nest, axis + 1))
    return false;
  const Sym inner = NestOp(nest).extent()[axis + 1];
  return llvm::all_of(accessesOf(nest), [&](const Access &access) {
    return access.strides[axis] == access.strides[axis + 1] * inner;
  });
}

void mergeAxes(Op &nest, int axis) {
  assert(!isSingledOut(nest, axis) && !isSingledOut(nest, axis + 1));
  const Sym merged = product(NestOp(nest).extent().slice(axis, 2));
  llvm::SmallVector<int> others = llvm::to_vector(llvm::seq(static_cast<int>(NestOp(nest).extent().size())));
  others.erase(others.begin() + axis);
  walk({&nest}, [&](Op &op) {
    forEachExtent(op, [&](Syms &extent) {
      extent[axis + 1] = extent[axis] == 1 && extent[axis + 1] == 1 ? 1 : merged;
    });
  });
  remapAxes(nest, others);
}

DType operandTypeOf(const Op &product) {
  const DType left = product.operands[0]->type.dtype;
  return multipliesWith(left, product.operands[1]->type.dtype) ? left : DType::F32;
}

} // namespace ptoc
