#include "Passes/Nest/Nest.h"

#include "Passes/Nest/Access.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc {

void forEachExtent(Op &op, llvm::function_ref<void(Syms &)> visit) {
  if (op.result) {
    visit(op.result->type.shape);
    visit(op.result->type.valid);
  }
  if (op.find("extent")) {
    Syms extent(op.list("extent"));
    visit(extent);
    op.set({"extent", extent});
  }
}

const Op *matmulOf(const Op &nest) {
  const auto found = llvm::find_if(nest.body(), [](const Op *op) { return op->kind == OpKind::Matmul; });
  return found == nest.body().end() ? nullptr : *found;
}

std::optional<int> sweptAxisOf(const Op &nest) {
  return nest.find("axis") ? std::optional(static_cast<int>(nest.integer("axis"))) : std::nullopt;
}

void remapAxes(Op &nest, llvm::ArrayRef<int> sources) {
  walk({&nest}, [&](Op &op) {
    forEachExtent(op, [&](Syms &extent) { extent = remapped(extent, sources, Sym(1)); });
    if (op.find("strides"))
      op.set({"strides", remapped(Syms(op.list("strides")), sources, Sym(0))});
    if (op.find("axis"))
      op.set({"axis", llvm::find(sources, op.integer("axis")) - sources.begin()});
  });
}

bool isSingledOut(const Op &nest, int axis) {
  const auto namesAxis = [&](const Op *op) { return op->find("axis") && op->integer("axis") == axis; };
  return namesAxis(&nest) || llvm::any_of(nest.body(), namesAxis);
}

bool canMergeAxes(const Op &nest, int axis) {
  if (isSingledOut(nest, axis) || isSingledOut(nest, axis + 1))
    return false;
  const Sym inner = nest.list("extent")[axis + 1];
  return llvm::all_of(accessesOf(nest), [&](const Access &access) {
    return access.strides[axis] == access.strides[axis + 1] * inner;
  });
}

void mergeAxes(Op &nest, int axis) {
  assert(!isSingledOut(nest, axis) && !isSingledOut(nest, axis + 1));
  const Sym merged = product(nest.list("extent").slice(axis, 2));
  llvm::SmallVector<int> others = llvm::to_vector(llvm::seq(static_cast<int>(nest.list("extent").size())));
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
  return product.operands[1]->type.dtype == left ? left : DType::F32;
}

} // namespace ptoc
