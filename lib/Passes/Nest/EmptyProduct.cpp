#include "Passes/Nest/EmptyProduct.h"

#include "IR/Cloner.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

Sym depthOf(const Op &matmul) { return MatmulOp(matmul).left()->type.valid.back(); }

} // namespace

Op *epilogueOf(const Builder &builder, const Op &nest,
               llvm::function_ref<Value *(const Builder &)> makeProduct) {
  Region scratch;
  Op *epilogue = builder.into(scratch).op(OpKind::Nest, {}, nest.attrs);
  const Builder body = builder.into(epilogue->body());
  const Op &matmul = *matmulOf(nest);
  Cloner cloner;
  cloner.map(matmul.result, makeProduct(body));
  for (const Op *op : nest.body())
    if (op != &matmul && !llvm::is_contained(matmul.operands, op->result))
      cloner.clone(body, *op);
  return epilogue;
}

llvm::SmallVector<int> longAxesOf(const Op &nest) {
  llvm::SmallVector<int> axes;
  for (auto [axis, size] : llvm::enumerate(NestOp(nest).extent()))
    if (size != 1)
      axes.push_back(static_cast<int>(axis));
  return axes;
}

bool mayHaveNoDepth(const Op &nest) { return matmulOf(nest) && !provablyPositive(depthOf(*matmulOf(nest))); }

Op *emptyProductOf(const Builder &builder, const Op &nest) {
  const Type &type = matmulOf(nest)->result->type;
  Op *zeros =
      epilogueOf(builder, nest, [&](const Builder &body) { return body.splat(0, type.dtype, type.rank()); });
  const llvm::SmallVector<int> axes = longAxesOf(nest);
  remapAxes(*zeros, axes.empty() ? llvm::ArrayRef(UnitAxis) : axes);
  return zeros;
}

void separateEmptyProducts(Function &kernel, Region &region) {
  walkRegions(region, [&](Region &ops) {
    rewriteEach(kernel, ops, [](Op &op, const Builder &builder) {
      if (op.kind != OpKind::Nest || !mayHaveNoDepth(op))
        return false;
      builder.branch(lessThan(0, depthOf(*matmulOf(op))))->regions = {{&op}, {emptyProductOf(builder, op)}};
      return true;
    });
  });
}

} // namespace ptoc
