// Each elementwise operation in each type: as it stands, in a wider type, by a formula or on the scalar unit.
#include "Target/Ascend/Lower/Arith.h"
#include "Target/Ascend/Lower/Legalize/Expander.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using enum OpKind;
using Operands = llvm::SmallVector<Expr, 3>;

bool isByte(DType dtype) { return sizeOf(dtype) == 1; }
bool isRounding(OpKind kind) { return llvm::is_contained({Floor, Ceil, Trunc, Round}, kind); }
bool isShift(OpKind kind) { return kind == ShiftLeft || kind == ShiftRight; }

bool isNative(OpKind kind, DType dtype) {
  // A conversion from f32 to f32 rounds to a whole number.
  if (isRounding(kind))
    return dtype == DType::F32;
  // The device's shifts give garbage for a count that is negative or too large.
  return !isShift(kind) && hasInstruction(kind, dtype);
}

Expr computeIn(DType wide, OpKind kind, Operands operands) {
  const DType dtype = operands.back().dtype();
  for (Expr &operand : llvm::drop_begin(operands, kind == Where))
    operand = convert(operand, wide);
  const Expr result = compute(kind, operands);
  if (infoOf(kind).has(trait::Compares))
    return result;
  // A choice between values of the narrow type needs no rounding or wrapping on its way back.
  if (kind == Where)
    return result.owner->wrap(result.owner->builder.cast(result.value, dtype));
  return convert(result, dtype);
}

Sym scalarMeaning(const Expander &in, OpKind kind, llvm::ArrayRef<Sym> x) {
  using S = ScalarOp;
  constexpr std::pair<OpKind, ScalarOp> Direct[] = {{Add, S::Add},
                                                    {Sub, S::Sub},
                                                    {Mul, S::Mul},
                                                    {FloorDiv, S::FloorDiv},
                                                    {Remainder, S::Mod},
                                                    {Maximum, S::Max},
                                                    {Minimum, S::Min},
                                                    {Eq, S::Equal},
                                                    {Lt, S::Less},
                                                    {And, S::And},
                                                    {Or, S::Or},
                                                    {Xor, S::Xor},
                                                    {ShiftLeft, S::ShiftLeft},
                                                    {ShiftRight, S::ShiftRight}};
  for (auto [own, step] : Direct)
    if (own == kind)
      return in.scalar(step, x[0], x[1]);
  switch (kind) {
  case Neg: return in.scalar(S::Sub, 0, x[0]);
  case Abs: return in.scalar(S::Max, x[0], in.scalar(S::Sub, 0, x[0]));
  case Not: return in.scalar(S::Xor, x[0], -1);
  case Ne: return in.scalar(S::Xor, in.scalar(S::Equal, x[0], x[1]), 1);
  case Le: return in.scalar(S::Xor, in.scalar(S::Less, x[1], x[0]), 1);
  case Where: return in.scalar(S::Add, x[2], in.scalar(S::Mul, x[0], in.scalar(S::Sub, x[1], x[2])));
  default: compilerBug("'" + infoOf(kind).spelling.str() + "' has no meaning on integers");
  }
}

Type resultTypeOf(OpKind kind, const Operands &operands) {
  const Type type = broadcastOf(operands);
  return infoOf(kind).has(trait::Compares) ? type.withDType(DType::Bool) : type;
}

Expr onScalarUnit(OpKind kind, const Operands &operands) {
  Expander &in = *operands[0].owner;
  return in.mapElements(resultTypeOf(kind, operands), operands,
                        [&](llvm::ArrayRef<Sym> x) { return scalarMeaning(in, kind, x); });
}

/// For an operation that has no vector form at all.
Expr withRemark(OpKind kind, const Operands &operands, const char *reason) {
  if (isWorthMeasuring(broadcastOf(operands)))
    operands[0].owner->remark(std::string(reason) + " runs on the scalar unit");
  return onScalarUnit(kind, operands);
}

constexpr const char *DivisionByTensor = "integer division by a tensor";

Expr wideOperation(OpKind kind, const Operands &operands) {
  constexpr int64_t LongestNarrowShift = 30;
  const Type type = resultTypeOf(kind, operands);
  const std::optional<Sym> known = constantIn(operands.back().value);
  const int64_t shift = known ? *known->constant() : -1;
  if (kind == ShiftLeft && (shift < 0 || shift > LongestNarrowShift))
    return withRemark(kind, operands, "a left shift of i64, unless by a constant below 31,");
  if ((kind == FloorDiv || kind == Remainder) && !isSplat(operands[1]))
    return withRemark(kind, operands, DivisionByTensor);
  if (!isWorthMeasuring(type))
    return onScalarUnit(kind, operands);
  const auto staysInRange = [&](llvm::ArrayRef<Sym> bounds) {
    if (kind == ShiftLeft)
      return lessThan(bounds[0], INT32_MAX >> shift);
    return kind == Mul ? lessThan(bounds[0] * bounds[1], INT32_MAX) : 1;
  };
  return inI32IfSmall(
      type, operands, staysInRange, [&](llvm::ArrayRef<Expr> narrow) { return compute(kind, narrow); },
      [&] { return onScalarUnit(kind, operands); });
}

/// In f32, where the numbers are small enough for that to be exact.
Expr integerDivision(OpKind kind, Expr a, Expr b) {
  if (!isSplat(b))
    return withRemark(kind, {a, b}, DivisionByTensor);
  const Type type = broadcastOf({a, b});
  if (!isWorthMeasuring(type))
    return onScalarUnit(kind, {a, b});
  const Sym divisor = FullOp(b.value->definer).value();
  const int64_t largest = std::min(LargestSmallDividend, highestInteger(a.dtype()));
  Sym isSmall = logicalAnd(lessThan(0, divisor), lessOrEqual(divisor, largest));
  if (a.dtype() == DType::I32 && isSmall != 0)
    isSmall = logicalAnd(isSmall, lessOrEqual(magnitudeBound(a), largest));
  const auto inFloats = [&] {
    const Expr quotient = smallQuotient(a, divisor);
    return kind == FloorDiv ? quotient : a - quotient * b;
  };
  return a.owner->either(isSmall, type, inFloats, [&] { return onScalarUnit(kind, {a, b}); });
}

/// The device orders no i32, but it has their maximum and minimum. Those take a column as it is, while a
/// comparison has to stretch it row by row.
Expr compareWords(OpKind kind, Expr a, Expr b) {
  Expander &in = *a.owner;
  const Type type = broadcastOf({a, b});
  const auto isStretchedColumn = [&](Expr x) { return !isSplat(x) && x.type().shape[1] != type.shape[1]; };
  if (kind == Eq || kind == Ne) {
    if (isStretchedColumn(a))
      std::swap(a, b);
    return isStretchedColumn(b) ? in.compare(kind, a - b, in.splat(0, DType::I32)) : in.compare(kind, a, b);
  }
  const bool keepsFirst = isStretchedColumn(b) || (isSplat(a) && !isSplat(b)) ||
                          (kind == Lt && !isSplat(b) && !isStretchedColumn(a));
  Expr &kept = keepsFirst ? a : b;
  if (!isSplat(kept))
    kept = in.materialize(kept, type);
  if (kind == Lt)
    return in.compare(Ne, keepsFirst ? larger(a, b) : smaller(b, a), kept);
  return in.compare(Eq, keepsFirst ? smaller(a, b) : larger(b, a), kept);
}

Expr comparison(OpKind kind, Expr a, Expr b) {
  const DType dtype = a.dtype();
  if (dtype == DType::I64)
    return wideOperation(kind, {a, b});
  if (isByte(dtype) || dtype == DType::BF16 || dtype == DType::I16)
    return computeIn(isByte(dtype) ? DType::F16 : DType::F32, kind, {a, b});
  return dtype == DType::I32 ? compareWords(kind, a, b) : a.owner->compare(kind, a, b);
}

Expr choice(const Operands &operands) {
  const DType dtype = operands[1].dtype();
  if (dtype == DType::I64)
    return wideOperation(Where, operands);
  if (isByte(dtype))
    return computeIn(DType::F16, Where, operands);
  return operands[0].owner->select(operands[0], operands[1], operands[2]);
}

Expr shiftByConstant(OpKind kind, Expr x, int64_t count) {
  const int64_t width = 8 * sizeOf(x.dtype());
  const bool shiftsAllOut = count < 0 || count >= width;
  if (shiftsAllOut && kind == ShiftLeft)
    return x * 0;
  return x.owner->native(kind, {x, x.owner->splat(shiftsAllOut ? width - 1 : count, x.dtype())});
}

Expr powerByConstant(Expr base, int64_t exponent) {
  if (exponent == 1)
    return base;
  const Expr root = powerByConstant(base, exponent / 2), square = root * root;
  return exponent % 2 ? square * base : square;
}

/// Squares and multiplies, once for each bit of the exponent.
Expr integerPower(Expr base, Expr exponent) {
  Expander &in = *base.owner;
  if (const std::optional<Sym> known = constantIn(exponent.value); known && known->constant() > 0)
    return powerByConstant(base, *known->constant());
  const Type type = broadcastOf({base, exponent});
  const Expr total = in.variable(type), square = in.variable(base.type()),
             bits = in.variable(exponent.type());
  in.assign(in.splat(1, type.dtype), total);
  in.assign(base, square);
  in.assign(exponent, bits);
  in.loop("bit", 8 * sizeOf(type.dtype) - 1, [&](Sym) {
    in.assign(total * ((square - 1) * (bits & 1) + 1), total);
    in.assign(square * square, square);
    in.assign(bits >> 1, bits);
  });
  return where(isLess(exponent, 0), where(isEqual(magnitude(base), 1), total, 0), total);
}

Expr integerOperation(OpKind kind, const Operands &operands) {
  const Expr a = operands.front(), b = operands.back();
  if (isByte(a.dtype()))
    return computeIn(DType::I16, kind, operands);
  if (kind == Pow)
    return integerPower(a, b);
  if (a.dtype() == DType::I64)
    return wideOperation(kind, operands);
  if (kind == Abs)
    return larger(a, -a);
  const std::optional<Sym> known = constantIn(b.value);
  if (isShift(kind))
    return known ? shiftByConstant(kind, a, *known->constant()) : expandShift(kind, a, b);
  if (const int64_t divisor = known ? *known->constant() : 0; divisor > 0 && llvm::isPowerOf2_64(divisor))
    return kind == FloorDiv ? a >> llvm::Log2_64(divisor) : a & (divisor - 1);
  return integerDivision(kind, a, b);
}

/// Turns constants into tiles of the others' type.
Operands typed(OpKind kind, llvm::ArrayRef<Expr> given) {
  const auto isTile = [](const Expr &operand) { return operand.value != nullptr; };
  const Expr model = *llvm::find_if(given.drop_front(kind == Where), isTile);
  Operands operands(given);
  for (Expr &operand : operands)
    if (!isTile(operand))
      operand = model.owner->splat(operand.constant, model.dtype());
  return operands;
}

} // namespace

Expr compute(OpKind kind, llvm::ArrayRef<Expr> given) {
  const Operands operands = typed(kind, given);
  Expander &in = *operands[0].owner;
  const DType dtype = operands.back().dtype();
  if (kind == Where)
    return choice(operands);
  if (infoOf(kind).has(trait::Compares))
    return comparison(kind, operands[0], operands[1]);
  if (kind == Not && dtype == DType::Bool)
    return in.native(Xor, {operands[0], in.splat(1, dtype)});
  if (kind == Add && !isFloat(dtype) && constantIn(operands[1].value) == Sym(0))
    return operands[0];
  if (isNative(kind, dtype))
    return in.native(kind, operands);
  if (!isFloat(dtype))
    return integerOperation(kind, operands);
  return dtype == DType::F32 ? expandFunction(kind, operands) : computeIn(DType::F32, kind, operands);
}

} // namespace ptoc::ascend
