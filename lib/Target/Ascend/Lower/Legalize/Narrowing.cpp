// The vector unit has no i64 arithmetic, but ids, counts and offsets are nearly always small. So each tile is
// measured at run time. It is computed in i32 if that gives the same result, and on the scalar unit
// otherwise.
#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {

bool isWorthMeasuring(const Type &tile) {
  // The scalar unit gets through this many elements in the time that the measuring takes.
  constexpr int64_t FewElements = 32;
  return rowsOf(tile) * colsOf(tile) > FewElements;
}

Sym magnitudeBound(Expr x) {
  if (isSplat(x)) {
    const Sym clamped = max(min(FullOp(x.value->definer).value(), INT32_MAX), -INT32_MAX);
    return max(clamped, -clamped);
  }
  // The complement of a negative number is one less than its magnitude, and cannot overflow.
  return x.owner->reduceAll(larger(x, compute(OpKind::Not, {x})), Reduction::Max) + 1;
}

Expr inI32IfSmall(const Type &result, llvm::ArrayRef<Expr> operands,
                  llvm::function_ref<Sym(llvm::ArrayRef<Sym>)> staysInRange,
                  llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> narrow, llvm::function_ref<Expr()> wide) {
  constexpr int64_t Small = 1 << 30; // A sum or a difference of two lesser magnitudes fits.
  Expander &in = *operands[0].owner;
  llvm::SmallVector<Expr, 3> narrowed(operands);
  Syms bounds;
  Sym allSmall = 1;
  for (Expr &x : narrowed) {
    if (x.dtype() != DType::I64)
      continue;
    x = isSplat(x)
            ? in.wrap(in.builder.full(FullOp(x.value->definer).value(), x.type().withDType(DType::I32)))
            : convert(x, DType::I32, Rounding::TiesToEven, /*saturate=*/true);
    bounds.push_back(magnitudeBound(x));
    allSmall = logicalAnd(allSmall, lessThan(bounds.back(), Small));
  }
  return in.either(
      logicalAnd(allSmall, staysInRange(bounds)), result,
      [&] { return convert(narrow(narrowed), result.dtype); }, wide);
}

} // namespace ptoc::ascend
