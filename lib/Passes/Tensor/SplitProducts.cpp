// split-products: computes a product that is sent in pieces piece by piece, each just before it is sent.
//
//   %2 = matmul %0, %1                     %2 = view %0 offset=[0, 0]
//   %3 = view %2 offset=[0, 0]             %3 = matmul %2, %1
//   write %3, %a                           write %3, %a
//   exchange %a, ...               =>      exchange %a, ...
//   %4 = view %2 offset=[256, 0]           %4 = view %0 offset=[256, 0]
//   write %4, %b                           %5 = matmul %4, %1
//   exchange %b, ...                       write %5, %b
//                                          exchange %b, ...
//
// A product that anything else uses is left whole.
#include "IR/World.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

namespace ptoc {
namespace {

/// The part of an operand that a window of the product needs: all of its `depthAxis`, and of stretched axes.
Value *operandFor(const Builder &builder, const Op &window, Value *operand, int depthAxis) {
  const Type &wanted = window.result->type;
  Type type = operand->type;
  Syms offsets(type.rank(), 0);
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (axis == depthAxis || (type.shape[axis] == 1 && axis < type.rank() - 2))
      continue;
    offsets[axis] = WindowOp(window).offsets()[axis];
    type.shape[axis] = wanted.shape[axis];
    type.valid[axis] = wanted.valid[axis];
  }
  if (type == operand->type && llvm::all_of(offsets, [](Sym offset) { return offset == 0; }))
    return operand;
  return builder.value(OpKind::View, {operand}, type, {attr::offsets(offsets)});
}

class ProductSplitter {
public:
  explicit ProductSplitter(Function &kernel) : kernel(kernel) {
    walk(kernel.body, [&](const Op &op) {
      for (const Value *operand : op.operands)
        ++useCounts[operand];
    });
  }

  void splitIn(Region &region) {
    struct Windows {
      size_t count = 0, firstExchange = 0, lastExchange = 0;
    };
    llvm::DenseMap<const Value *, Windows> windows;
    size_t exchanges = 0;
    for (const Op *op : region) {
      exchanges += op->kind == OpKind::Exchange;
      if (op->kind != OpKind::View || hasSteps(*op) || !productOf(op->operands[0], region))
        continue;
      Windows &own = windows.try_emplace(op->operands[0], Windows{0, exchanges}).first->second;
      ++own.count;
      own.lastExchange = exchanges;
    }
    rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
      const Windows own = op.kind == OpKind::View ? windows.lookup(op.operands[0]) : Windows{};
      if (own.firstExchange == own.lastExchange || own.count != useCounts[op.operands[0]])
        return false;
      computeAlone(builder, op);
      return true;
    });
  }

private:
  /// The product in `region` that `value` is, or is the only cast of.
  const Op *productOf(const Value *value, const Region &region) const {
    const Op *op = value->definer;
    if (op->kind == OpKind::Cast && useCounts.lookup(op->operands[0]) == 1)
      op = op->operands[0]->definer;
    return op->kind == OpKind::Matmul && op->operands.size() == 2 && llvm::is_contained(region, op) ? op
                                                                                                    : nullptr;
  }

  /// The window becomes the cast, or the product, of its own piece.
  static void computeAlone(const Builder &here, Op &window) {
    const Op &last = *window.operands[0]->definer;
    const Op &whole = last.kind == OpKind::Cast ? *last.operands[0]->definer : last;
    const Builder builder = here.like(whole);
    const int rank = window.result->type.rank();
    llvm::SmallVector<Value *, 3> operands{operandFor(builder, window, whole.operands[0], rank - 1),
                                           operandFor(builder, window, whole.operands[1], rank - 2)};
    if (&last != &whole) {
      operands = {
          builder.value(OpKind::Matmul, operands, window.result->type.withDType(whole.result->type.dtype))};
      operands[0]->definer->cubeHint = whole.cubeHint;
    }
    Value *result = window.result;
    window = last;
    window.operands = operands;
    window.result = result;
    builder.append(window);
  }

  Function &kernel;
  llvm::DenseMap<const Value *, size_t> useCounts;
};

} // namespace

void splitProducts(Function &kernel) {
  if (!containsExchange(kernel.body))
    return;
  ProductSplitter splitter(kernel);
  walkRegions(kernel.body, [&](Region &region) { splitter.splitIn(region); });
  eraseDeadCode(kernel);
}

} // namespace ptoc
