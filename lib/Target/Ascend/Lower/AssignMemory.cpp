// assign-memory: says in which on-chip memory each tile lies. A vector core has only its unified buffer (UB).
// A cube core loads into L1, multiplies what is in L0A and L0B, and sums in L0C:
//
//   %sum = variable                    %sum = variable : l0c
//   %a = load %x : f16[64, 256]        %a = load %x : l1 f16[64, 256]
//   %b = load %w : f16[256, 128]       %b = load %w : l1 f16[256, 128]
//                                =>    for $step start=0 stop=256 step=64 {
//                                        %left = copy %a offset=[0, $step] : l0a f16[64, 64]
//                                        %right = copy %b offset=[$step, 0] : l0b f16[64, 128]
//   matmul_into %a, %b, %sum step=64     matmul_into %left, %right, %sum
//                                      }
#include "IR/Scales.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/DenseSet.h"

namespace ptoc::ascend {
namespace {

/// The tile in L1 that an operand is, or is a window of, and where the operand starts in it.
std::pair<Value *, Syms> sourceOf(Value *operand) {
  const Op &definer = *operand->definer;
  return definer.kind == OpKind::Copy ? std::pair(definer.operands[0], Syms(WindowOp(definer).offsets()))
                                      : std::pair(operand, Syms{0, 0});
}

/// Moves the operands of `matmul_into` from L1 to L0A and L0B, one hardware step at a time.
void feedCube(Builder builder, const Op &product) {
  Value *a = product.operands[0], *b = product.operands[1], *total = product.operands[2];
  for (const Value *tile : product.operands)
    if (tile->type.rank() != 2 || !tile->type.shape[0].constant() || !tile->type.shape[1].constant())
      refuse(product, "needs tiles of two constant sizes");
  const int64_t capacity = colsOf(a->type);
  const int64_t wanted = MatmulIntoOp(product).hardwareStep().value_or(0);
  const int64_t step = wanted != 0 ? std::clamp<int64_t>(wanted, 1, capacity) : capacity;
  const Sym depth = min(a->type.valid[1], b->type.valid[0]);
  a->type.shape[1] = b->type.shape[0] = roundUp(capacity, step);

  Sym start = 0;
  if (step < capacity) {
    Op *loop = builder.loop("step", 0, depth, step);
    start = *loop->variable;
    builder = builder.into(loop->body());
  }
  const Sym valid = min(step, depth - start);
  const Type &result = total->type;
  // One element of `operand` covers `each` of the depth.
  const auto stepOf = [&](Value *operand, bool isLeft, int64_t each) {
    auto [source, at] = sourceOf(operand);
    Type type{operand->type.dtype, operand->type.shape, result.valid, isLeft ? Memory::L0A : Memory::L0B};
    type.shape[isLeft] = step / each;
    type.valid[isLeft] = floorDiv(valid, each);
    at[isLeft] = at[isLeft] + floorDiv(start, each);
    return builder.value(OpKind::Copy, {source}, type, {attr::offsets(at)});
  };
  llvm::SmallVector<Value *> operands{stepOf(a, true, 1), stepOf(b, false, 1), total};
  for (auto [side, scales] : llvm::enumerate(scalesOf(product)))
    operands.push_back(stepOf(scales, isOnLeft(side), depthPerScales(a->type.dtype)));
  const Sym first = logicalNot(equalTo(MatmulIntoOp(product).first(), 0));
  builder.op(OpKind::MatmulInto, operands, {attr::first(logicalAnd(first, equalTo(start, 0)))});
}

void assignCubeMemory(Function &kernel, Region &body) {
  walk(body, [](Op &op) {
    if (op.result)
      op.result->type.memory = op.has(trait::Strided) ? Memory::L1 : Memory::L0C;
  });
  walkRegions(body, [&](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      if (op->kind == OpKind::MatmulInto)
        feedCube(Builder(kernel, region).like(*op), *op);
      else
        region.push_back(op);
    }
  });
  // The windows that `feedCube` saw through.
  llvm::DenseSet<const Value *> used;
  walk(body, [&](const Op &op) { used.insert(op.operands.begin(), op.operands.end()); });
  walkRegions(body, [&](Region &region) {
    std::erase_if(region,
                  [&](const Op *op) { return op->kind == OpKind::Copy && !used.contains(op->result); });
  });
}

void assignVectorMemory(const Region &body) {
  walk(body, [](Op &op) {
    if (op.result)
      op.result->type.memory = Memory::UB;
  });
}

} // namespace

void assignMemory(Function &kernel) {
  walk(kernel.body, [&](Op &grid) {
    if (grid.kind != OpKind::Grid)
      return;
    if (GridOp(grid).core() == Core::Mixed) {
      assignCubeMemory(kernel, sidesOf(grid).regions[0]);
      assignVectorMemory(sidesOf(grid).regions[1]);
    } else if (GridOp(grid).core() == Core::Cube) {
      assignCubeMemory(kernel, grid.body());
    } else {
      assignVectorMemory(grid.body());
    }
  });
}

} // namespace ptoc::ascend
