#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Mixed/Mixed.h"
#include "Target/Ascend/Passes.h"

namespace ptoc::ascend {
namespace {

/// Moves the operands of `matmul_into` from L1 to L0A and L0B, one hardware step at a time.
void feedCube(Builder builder, const Op &product) {
  Value *a = product.operands[0], *b = product.operands[1], *total = product.operands[2];
  for (const Value *tile : product.operands)
    if (tile->type.rank() != 2 || !tile->type.shape[0].constant() || !tile->type.shape[1].constant())
      refuse(product, "needs tiles of two constant sizes");
  const int64_t capacity = colsOf(a->type);
  const int64_t step =
      product.flag("step") ? std::clamp<int64_t>(product.integer("step"), 1, capacity) : capacity;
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
  Value *left = builder.value(
      OpKind::Copy, {a}, {a->type.dtype, {a->type.shape[0], step}, {result.valid[0], valid}, Memory::L0A},
      {{"offset", Syms{0, start}}});
  Value *right = builder.value(
      OpKind::Copy, {b}, {b->type.dtype, {step, b->type.shape[1]}, {valid, result.valid[1]}, Memory::L0B},
      {{"offset", Syms{start, 0}}});
  const Sym first = logicalNot(equalTo(product.sym("first"), 0));
  builder.op(OpKind::MatmulInto, {left, right, total}, {{"first", logicalAnd(first, equalTo(start, 0))}});
}

void assignCubeMemory(Function &kernel, Region &body) {
  walk(body, [](Op &op) {
    if (op.result)
      op.result->type.memory = op.kind == OpKind::Load ? Memory::L1 : Memory::L0C;
  });
  walkRegions(body, [&](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      if (op->kind == OpKind::MatmulInto)
        feedCube(Builder(kernel, region).like(*op), *op);
      else
        region.push_back(op);
    }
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
    if (grid.text("core") == MixedCore) {
      assignCubeMemory(kernel, sidesOf(grid).regions[0]);
      assignVectorMemory(sidesOf(grid).regions[1]);
    } else if (grid.text("core") == "cube") {
      assignCubeMemory(kernel, grid.body());
    } else {
      assignVectorMemory(grid.body());
    }
  });
}

} // namespace ptoc::ascend
