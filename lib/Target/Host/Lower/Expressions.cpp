#include "Target/Host/Lower/Expressions.h"

#include "IR/OpViews.h"
#include "Target/Host/Lower/Bounds.h"
#include "Target/Host/Lower/Code.h"

namespace ptoc::host {
namespace {

std::string floatToFloat(const std::string &x, DType to, const std::string &mode) {
  return to == DType::F32 ? x : text("to_{0}({1}, {2})", nameOf(to), x, mode);
}

std::string integerToFloat(const std::string &x, DType from, DType to, const std::string &mode) {
  // An i32 that f32 must round is far beyond f16.
  const bool convertsDirectly =
      sizeOf(from) < 4 ||
      (from == DType::I32 && (to == DType::F16 || (to == DType::F32 && mode == "MODE_rint")));
  if (convertsDirectly)
    return floatToFloat(text("CONVERT({0}, vf)", x), to, mode);
  if (from == DType::I32 && to == DType::BF16)
    return floatToFloat(text("float_for_bf16({0})", x), to, mode);
  // By way of the nearest f32 it would be rounded twice.
  return floatToFloat(text("to_precision(CONVERT({0}, vl), {1}, {2})", x, precisionOf(to), mode), to, mode);
}

std::string integerToInteger(std::string x, DType from, DType to, bool saturate) {
  const bool narrows = lowestInteger(to) > lowestInteger(from) || highestInteger(to) < highestInteger(from);
  if (narrows && saturate)
    x = text("clamp_{0}({1}, {2}, {3})", kindOf(from), x, lowestInteger(to),
             std::min(highestInteger(to), highestInteger(from)));
  if (workingType(from) != workingType(to))
    x = text("CONVERT({0}, v{1})", x, kindOf(to));
  return narrows && !saturate ? fitted(to, x) : x;
}

std::string castExpression(const Op &op, std::string x) {
  DType from = op.operands[0]->type.dtype;
  const DType to = op.result->type.dtype;
  const std::string mode = text("MODE_{0}", nameOf(CastOp(op).rounding()));
  const bool saturate = CastOp(op).saturate();
  if (from == to || staysInType(op))
    return x;
  if (to == DType::Bool)
    return text("ne_{0}({1}, splat_{0}(0))", kindOf(from), x);
  if (from == DType::Bool) {
    x = text("({0} & 1)", x);
    from = DType::U8;
  }
  if (isFloat(to))
    return isFloat(from) ? floatToFloat(x, to, mode) : integerToFloat(x, from, to, mode);
  if (isFloat(from)) {
    from = workingType(to);
    x = text("{0}_{1}(integral({2}, {3}))", saturate ? "saturate" : "wrap", kindOf(from), x, mode);
  }
  return integerToInteger(x, from, to, saturate);
}

/// 2 or 3 if `exponent` is that constant, else 0.
int smallExponent(const Value &exponent) {
  if (exponent.definer->kind != OpKind::Full)
    return 0;
  const Sym value = toFloat(FullOp(exponent.definer).value());
  return value == Sym::ofFloat(2) ? 2 : value == Sym::ofFloat(3) ? 3 : 0;
}

} // namespace

llvm::StringRef kindOf(DType dtype) {
  return isFloat(dtype) ? "f" : dtype == DType::Bool ? "b" : workingType(dtype) == DType::I64 ? "l" : "i";
}

std::string fitted(DType dtype, const std::string &value) {
  const bool fillsLane = dtype == workingType(dtype) || dtype == DType::Bool;
  return fillsLane ? value : text("fit_{0}({1})", nameOf(dtype), value);
}

std::string splatExpression(DType dtype, const std::string &scalar) {
  return fitted(dtype, text("splat_{0}({1})", kindOf(dtype), scalar));
}

std::string elementwiseExpression(const Op &op, llvm::ArrayRef<std::string> operands) {
  if (op.kind == OpKind::Cast)
    return castExpression(op, operands[0]);
  if (op.kind == OpKind::Reinterpret)
    return text("(v{0})({1})", kindOf(op.result->type.dtype), operands[0]);
  // Written plainly, so that the C compiler can merge neighbouring shifts.
  if (op.kind == OpKind::ShiftRight && constantCountOf(op))
    return text("{0} >> {1}", operands[0], *constantCountOf(op));
  if (const DType dtype = op.result->type.dtype;
      op.kind == OpKind::ShiftLeft && constantCountOf(op) && sizeOf(dtype) <= 2) {
    const std::string shifted = text("(vi)((vu){0} << {1})", operands[0], *constantCountOf(op));
    return staysInType(op) ? shifted : fitted(dtype, shifted);
  }
  if (const int factors = op.kind == OpKind::Pow ? smallExponent(*op.operands[1]) : 0)
    return fitted(op.result->type.dtype, llvm::join(std::vector(factors, operands[0]), " * "));
  const std::string call = text("{0}_{1}({2})", op.info().spelling, kindOf(op.operands.back()->type.dtype),
                                llvm::join(operands, ", "));
  return op.kind == OpKind::Where || staysInType(op) ? call : fitted(op.result->type.dtype, call);
}

Reducer reducerOf(const Op &reduce) {
  const DType dtype = reduce.result->type.dtype;
  const auto reducer = [&](const char *name, const std::string &identity) {
    return Reducer{text("{0}_{1}", name, kindOf(dtype)), splatExpression(dtype, identity)};
  };
  const std::string highest = isFloat(dtype) ? "INF" : std::to_string(highestInteger(dtype));
  const Reduction kind = ReductionOp(reduce).reduction();
  if (kind == Reduction::Sum)
    return reducer("add", "0");
  if (kind == Reduction::Prod)
    return reducer("mul", "1");
  if (kind == Reduction::Min)
    return reducer("minimum", highest);
  return reducer("maximum", (isFloat(dtype) ? "-" : "~") + highest);
}

} // namespace ptoc::host
