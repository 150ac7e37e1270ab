// Running sums within a tile.
#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {
namespace {

/// Each round adds the elements twice as far back as the last did.
Expr scanInRounds(Expr x, int axis) {
  Expander &in = *x.owner;
  const Type &type = x.type();
  const int64_t rowPitch = isColumn(type) ? 1 : gatherPitchOf(type);
  const Expr along = in.materialize(in.positions(type, axis), type);
  const auto scaled = [&](Expr steps, int on) { return on == 1 || rowPitch == 1 ? steps : steps * rowPitch; };
  Expr own = scaled(along, axis);
  if (const int other = 1 - axis; type.shape[other] != 1)
    own = own + scaled(in.positions(type, other), other);
  // Adding -0 changes no float.
  const Expr nothing = in.splat(isFloat(type.dtype) ? Sym::ofFloat(-0.0F) : Sym(0), type.dtype);

  const Expr sums = in.variable(type);
  in.assign(x, sums);
  in.loop("round", apply(ScalarOp::BitWidth, type.valid[axis] - 1), [&](Sym round) {
    const Expr distance = in.splat(apply(ScalarOp::ShiftLeft, 1, round), DType::I32);
    const Expr back = smaller(along, distance);
    const Expr earlier = gatherFrom(sums, own - scaled(back, axis), type);
    in.assign(sums + where(isEqual(back, distance), earlier, nothing), sums);
  });
  return sums;
}

Expr scanOnScalarUnit(Expr x, int axis) {
  Expander &in = *x.owner;
  const Expr sums = in.variable(x.type());
  in.assign(x, sums);
  Type rest = x.type();
  rest.valid[axis] = rest.valid[axis] - 1;
  in.forEachElement(rest, [&](Sym row, Sym col) {
    const Sym nextRow = row + (1 - axis), nextCol = col + axis;
    const Sym before = in.get(sums, row, col), element = in.get(sums, nextRow, nextCol);
    in.set(sums, nextRow, nextCol, in.scalar(ScalarOp::Add, before, element));
  });
  return sums;
}

} // namespace

Expr expandScan(Expr x, int axis) {
  const Type &type = x.type();
  if (type.valid[axis] == 1)
    return x;
  if (type.dtype != DType::I64)
    return scanInRounds(x, axis);
  if (!isWorthMeasuring(type))
    return scanOnScalarUnit(x, axis);
  return inI32IfSmall(
      type, {x},
      [&](llvm::ArrayRef<Sym> bounds) { return lessThan(bounds[0] * type.valid[axis], INT32_MAX); },
      [&](llvm::ArrayRef<Expr> narrow) { return scanInRounds(narrow[0], axis); },
      [&] { return scanOnScalarUnit(x, axis); });
}

} // namespace ptoc::ascend
