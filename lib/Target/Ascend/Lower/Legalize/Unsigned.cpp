// The device has no arithmetic on unsigned words. Their tiles have the signed type of the same size, and
// only the operations that would take the top bit for a sign need a form of their own.
#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {
namespace {

using enum OpKind;

/// The value of the unsigned `dtype` whose bits `x` has, in a signed type that holds it.
Expr widened(Expr x, DType dtype) { return convert(x, workingType(dtype)) & highestInteger(dtype); }

/// Turns the order of unsigned words into that of signed ones, and back.
Expr withTopBitFlipped(Expr x) {
  const int64_t topBit = lowestInteger(x.dtype());
  if (const std::optional<Sym> known = constantIn(x.value))
    return x.owner->splat(*known->constant() ^ topBit, x.dtype());
  return x + topBit;
}

/// For a count from 1 to below the width.
Expr shiftedRight(Expr x, int64_t count) { return (x >> count) & (highestInteger(x.dtype()) >> (count - 1)); }

} // namespace

DType tileTypeOf(DType dtype) {
  if (isUnsigned(dtype) && sizeOf(dtype) > 1)
    for (DType twin : AllDTypes)
      if (isSigned(twin) && bitsOf(twin) == bitsOf(dtype))
        return twin;
  return dtype;
}

Expr computeUnsigned(OpKind kind, llvm::ArrayRef<Expr> operands, DType dtype) {
  const Expr a = operands.front(), b = operands.back();
  const std::optional<Sym> known = constantIn(b.value);
  const int64_t constant = known ? wrappedTo(dtype, *known->constant()) : 0;
  const bool isPowerOfTwo = constant > 1 && llvm::isPowerOf2_64(constant);
  switch (kind) {
  case Abs: return a;
  case Lt:
  case Le: return compute(kind, {withTopBitFlipped(a), withTopBitFlipped(b)});
  case Maximum:
  case Minimum: return withTopBitFlipped(compute(kind, {withTopBitFlipped(a), withTopBitFlipped(b)}));
  case ShiftRight:
    if (constant > 0 && constant < bitsOf(dtype))
      return shiftedRight(a, constant);
    break;
  case FloorDiv:
    if (isPowerOfTwo)
      return shiftedRight(a, llvm::Log2_64(constant));
    break;
  case Remainder:
    if (isPowerOfTwo)
      return a & (constant - 1);
    break;
  case Pow:
    if (constant > 0 && constant <= highestInteger(a.dtype()))
      return compute(kind, operands);
    break;
  default: return compute(kind, operands);
  }
  return convert(compute(kind, {widened(a, dtype), widened(b, dtype)}), a.dtype());
}

Expr convertAnySign(Expr x, DType from, DType to, Rounding mode, bool saturate) {
  if (from == to)
    return x;
  const bool keepsLowBits = to == DType::Bool || (isInteger(to) && !saturate && bitsOf(to) <= bitsOf(from));
  if (x.dtype() != from && !keepsLowBits) {
    // Both halves are exact, so their sum is rounded once. This avoids i64, which is slow for large numbers.
    if (bitsOf(from) == 32 && to == DType::F32 && mode == Rounding::TiesToEven)
      return convert(shiftedRight(x, 16), to) * 0x1p16 + convert(x & 0xFFFF, to);
    x = widened(x, from);
  }
  if (tileTypeOf(to) == to || !saturate)
    return convert(x, tileTypeOf(to), mode, saturate);
  const Expr wide = convert(x, workingType(to), mode, true);
  return convert(smaller(larger(wide, 0), highestInteger(to)), tileTypeOf(to));
}

} // namespace ptoc::ascend
