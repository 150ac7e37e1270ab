#include "Passes/Tile/RunningTotal.h"

#include "Passes/Tensor/Expand.h"

namespace ptoc {
namespace {

/// This many additions in a row lose about one part in a million.
constexpr int64_t PartsBetweenSettling = 64;

Reduction reductionOf(const Op &op) {
  return op.kind == OpKind::Cumsum ? Reduction::Sum : ReductionOp(op).reduction();
}

OpKind combinerOf(Reduction kind) {
  switch (kind) {
  case Reduction::Sum: return OpKind::Add;
  case Reduction::Prod: return OpKind::Mul;
  case Reduction::Max: return OpKind::Maximum;
  case Reduction::Min: return OpKind::Minimum;
  }
  compilerBug("a reduction has no elementwise operation");
}

void assign(const Builder &builder, Value *x, Value *variable) { builder.op(OpKind::Assign, {x, variable}); }

} // namespace

RunningTotal::RunningTotal(const Builder &builder, const Op &op, const Type &type, int64_t mostParts)
    : op(&op) {
  const auto declare = [&, at = builder.like(op)] {
    Value *variable = at.value(OpKind::Variable, {}, type);
    assign(at, builder.splat(identityOf(reductionOf(op), type.dtype), type.dtype, 2), variable);
    return variable;
  };
  recent = declare();
  if (isFloat(type.dtype) && reductionOf(op) == Reduction::Sum && mostParts > PartsBetweenSettling)
    settled = declare();
}

void RunningTotal::add(const Builder &builder, Value *partial) const {
  const Builder at = builder.like(*op);
  assign(at, at.value(combinerOf(reductionOf(*op)), {recent, partial}, recent->type), recent);
}

void RunningTotal::endPart(const Builder &builder, Sym part) const {
  const Builder at = builder.like(*op);
  if (settled)
    settle(at.into(at.branch(equalTo(floorMod(part + 1, PartsBetweenSettling), 0))->body()));
}

void RunningTotal::settle(const Builder &builder) const {
  using enum OpKind;
  const auto constant = [&](float value) {
    return builder.splat(Sym::ofFloat(value), recent->type.dtype, 2);
  };
  Value *sum = builder.elementwise(Add, {settled, recent});
  Value *lost = builder.elementwise(Add, {builder.elementwise(Sub, {settled, sum}), recent});
  // An infinite sum would turn into NaN.
  Value *isFinite = builder.elementwise(Lt, {builder.elementwise(Abs, {sum}), constant(INFINITY)});
  assign(builder, builder.elementwise(Where, {isFinite, lost, constant(0)}), recent);
  assign(builder, sum, settled);
}

Value *RunningTotal::value(const Builder &builder) const {
  return settled ? builder.like(*op).elementwise(OpKind::Add, {settled, recent}) : recent;
}

} // namespace ptoc
