#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"
#include "IR/TypeRules.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <limits>

namespace ptoc::frontend {
namespace {

using enum OpKind;

/// Applies the operation's type rule, in the user's words.
void requireAccepted(Emitter &emitter, OpKind kind, DType dtype) {
  const Takes takes = typesTakenBy(kind);
  const auto refuse = [&](llvm::StringRef wanted, llvm::StringRef fix) {
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs ", wanted, " elements, but got ",
                 dtype, Fix{fix});
  };
  if (takes == Takes::Floats && !isFloat(dtype))
    refuse("float", kind == Div ? "divide integers with //, or use cast(x, f32)" : "use cast(x, f32)");
  if (takes == Takes::Numbers && dtype == DType::Bool)
    refuse("integer or float", "use &, | and ~ on bool, or cast(x, i32)");
  if (takes == Takes::Integers && !isInteger(dtype))
    refuse("integer", "");
  if (takes == Takes::Bits && isFloat(dtype))
    refuse("integer or bool", "& and | bind tighter than comparisons: write (a < b) & (c < d)");
}

/// Appends the operands to `tensors`, with one element type: theirs, or `byDefault` if all are scalars.
void appendAsTensors(Emitter &emitter, llvm::ArrayRef<Object> operands, DType byDefault,
                     llvm::SmallVectorImpl<Value *> &tensors) {
  const Value *first = nullptr;
  int rank = tensors.empty() ? 1 : tensors[0]->type.rank();
  for (const Object &operand : operands)
    if (const Value *x = operand.tensor()) {
      first = first ? first : x;
      requireSameDType(emitter, first, x);
      rank = std::max(rank, x->type.rank());
    }
  for (const Object &operand : operands)
    tensors.push_back(operand.tensor()
                          ? emitter.snapshot(operand.tensor())
                          : splat(emitter, operand, first ? first->type.dtype : byDefault, rank));
}

Value *combine(Emitter &emitter, OpKind kind, llvm::MutableArrayRef<Value *> tensors) {
  broadcastTogether(emitter, tensors);
  Type type = broadcastType(tensors);
  if (infoOf(kind).has(trait::Compares))
    type.dtype = DType::Bool;
  return emitter.value(kind, tensors, std::move(type));
}

Object unary(Emitter &emitter, OpKind kind, const Object &x) {
  if (!x.tensor())
    return scalarUnary(emitter, kind, x);
  const bool rounds = kind == Floor || kind == Ceil || kind == Trunc || kind == Round;
  return rounds && isInteger(x.tensor()->type.dtype) ? x.tensor() : elementwise(emitter, kind, x);
}

Object binary(Emitter &emitter, OpKind kind, const Object &a, const Object &b) {
  return a.tensor() || b.tensor() ? elementwise(emitter, kind, {a, b}) : scalarBinary(emitter, kind, a, b);
}

Object asBool(Emitter &emitter, const Object &x) {
  return x.tensor() ? Object(emitter.build().cast(x.tensor(), DType::Bool)) : truthOf(emitter, x);
}

Object logical(Invocation &call, OpKind kind) {
  const Object a = asBool(call.emitter, call.operand("a")), b = asBool(call.emitter, call.operand("b"));
  return binary(call.emitter, kind, a, b);
}

Object clip(Emitter &emitter, Object x, const Object &lowest, const Object &highest) {
  if (!lowest.is<None>())
    x = binary(emitter, Maximum, x, lowest);
  return highest.is<None>() ? x : binary(emitter, Minimum, x, highest);
}

Object clipCall(Invocation &call) {
  const Object x = call.operand("x");
  const Object lowest = call.has("lo") ? call.operand("lo") : Object();
  const Object highest = call.has("hi") ? call.operand("hi") : Object();
  return clip(call.emitter, x, lowest, highest);
}

Object sign(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  if (!isFloat(x->type.dtype))
    return clip(emitter, x, isUnsigned(x->type.dtype) ? Object() : Sym(-1), Sym(1));
  // Zeros and NaN stay as they are.
  Value *negative = select(emitter, elementwise(emitter, Lt, {x, 0.0}), -1.0, x);
  return select(emitter, elementwise(emitter, Lt, {0.0, x}), 1.0, negative);
}

Object isFinite(Invocation &call) {
  Value *x = call.tensor("x");
  if (!isFloat(x->type.dtype))
    return filled(call.emitter, Truth::of(true), x->type.withDType(DType::Bool));
  return elementwise(call.emitter, Lt, {elementwise(call.emitter, Abs, Object(x)), HUGE_VAL});
}

Object where(Invocation &call) {
  const Object condition = call.operand("c"), a = call.operand("a"), b = call.operand("b");
  if (condition.tensor() || a.tensor() || b.tensor())
    return select(call.emitter, condition, a, b);
  const Sym holds = truthOf(call.emitter, condition).value;
  if (holds.isConstant())
    return holds == 1 ? a : b;
  if (a.integer() && b.integer())
    return call.emitter.named(holds * *a.integer() + logicalNot(holds) * *b.integer());
  return select(call.emitter, condition, a, b);
}

Object cast(Invocation &call) {
  if (call["x"].isScalar())
    call.emitter.fail(
        ErrorCode::BadCall, "'cast' needs a tensor, but got ", call["x"].describe(),
        Fix{"a scalar needs no cast to meet a tensor; full([1], value, dtype) makes a tensor of it"});
  Value *x = call.tensor("x");
  const DType dtype = call.dtype("dtype");
  const auto mode = call.has("mode") ? attr::rounding.parse(call.text("mode")) : std::nullopt;
  if (call.has("mode") && !mode)
    call.emitter.fail(ErrorCode::BadCall, "'cast' has no mode \"", call.text("mode"), "\"",
                      Fix{R"(the modes are "rint", "round", "floor", "ceil" and "trunc")"});
  const bool saturates = call.flag("saturate");
  // What has overflowed may be NaN, which a later clip would keep.
  if (saturates && isFloat(dtype) && isCoded(dtype) && x->type.dtype != dtype) {
    const double largest = largestFinite(dtype);
    const double least = dtype == DType::F8E8M0 ? 1 / largest : -largest;
    x = clip(call.emitter, call.emitter.build().cast(x, DType::F32, mode), least, largest).tensor();
    return call.emitter.build().cast(x, dtype, mode);
  }
  Value *result = call.emitter.build().cast(x, dtype, mode, saturates && isInteger(dtype));
  if (saturates && isFloat(dtype) && result != x)
    return clip(call.emitter, result, -largestFinite(dtype), largestFinite(dtype));
  return result;
}

Object roundCall(Invocation &call) {
  Emitter &emitter = call.emitter;
  const int64_t decimals = call.has("decimals") ? call.constant("decimals") : 0;
  if (decimals == 0)
    return unary(emitter, Round, call.operand("x"));
  constexpr int64_t MostDecimals = std::numeric_limits<float>::max_exponent10;
  if (decimals < -MostDecimals || decimals > MostDecimals)
    emitter.fail(ErrorCode::InvalidValue, "'round' needs 'decimals' from ", -MostDecimals, " to ",
                 MostDecimals, ", but got ", decimals);
  Value *x = call.tensor("x");
  if (isInteger(x->type.dtype) && decimals > 0)
    return x;
  requireAccepted(emitter, Round, x->type.dtype);
  const double scale = std::pow(10.0, std::abs(decimals));
  Value *wide = emitter.build().cast(x, DType::F32);
  const Object scaled = elementwise(emitter, decimals > 0 ? Mul : Div, {wide, scale});
  Value *rounded =
      elementwise(emitter, decimals > 0 ? Div : Mul, {elementwise(emitter, Round, scaled), scale});
  // A larger number has no such digit to lose, and scaling it may overflow.
  Value *hasDigit = elementwise(emitter, Lt, {elementwise(emitter, Abs, scaled), 0x1p24});
  Value *result = select(emitter, hasDigit, rounded, wide);
  return emitter.build().cast(result, x->type.dtype);
}

} // namespace

Value *elementwise(Emitter &emitter, OpKind kind, llvm::ArrayRef<Object> operands) {
  const DType dtype = (operands.front().tensor() ? operands.front() : operands.back()).tensor()->type.dtype;
  if (operands.front().tensor() && operands.back().tensor())
    requireSameDType(emitter, operands.front().tensor(), operands.back().tensor());
  requireAccepted(emitter, kind, dtype);
  if ((kind == FloorDiv || kind == Remainder) && isInteger(dtype) && operands[1].integer())
    emitter.require(logicalNot(equalTo(*operands[1].integer(), 0)), ErrorCode::InvalidValue,
                    "division by zero");
  if (!operands.front().tensor() || !operands.back().tensor())
    return withScalar(emitter, kind, operands.front(), operands.back());
  llvm::SmallVector<Value *, 2> tensors;
  appendAsTensors(emitter, operands, dtype, tensors);
  return combine(emitter, kind, tensors);
}

Value *select(Emitter &emitter, const Object &condition, const Object &a, const Object &b) {
  Value *mask =
      condition.tensor() ? condition.tensor() : splat(emitter, truthOf(emitter, condition), DType::Bool, 1);
  if (mask->type.dtype != DType::Bool)
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs a bool condition, but got ",
                 mask->type, Fix{"compare it, as in c != 0"});
  const DType ofScalars = a.isFloat() || b.isFloat()       ? DType::F32
                          : a.is<Truth>() && b.is<Truth>() ? DType::Bool
                                                           : DType::I32;
  llvm::SmallVector<Value *, 3> tensors{mask};
  appendAsTensors(emitter, {a, b}, ofScalars, tensors);
  return combine(emitter, Where, tensors);
}

void addElementwise(Library &library) {
  for (const Operator &op : Operators)
    if (!op.function.empty())
      library.add(op.function, "(a, b)", [&op](Invocation &call) {
        const Object a = call.operand("a"), b = call.operand("b");
        return applyBinary(call.emitter, op, a, b);
      });
  for (OpKind kind : AllOpKinds)
    if (const OpInfo &info = infoOf(kind); info.has(trait::Elementwise) && info.maxOperands == 1 &&
                                           !llvm::is_contained({Cast, Reinterpret, Not, Round}, kind))
      library.add(info.spelling, "(x)",
                  [kind](Invocation &call) { return unary(call.emitter, kind, call.operand("x")); });

  library.add("logical_and(a, b)", [](Invocation &call) { return logical(call, And); });
  library.add("logical_or(a, b)", [](Invocation &call) { return logical(call, Or); });
  library.add("logical_not(x)", [](Invocation &call) {
    return unary(call.emitter, Not, asBool(call.emitter, call.operand("x")));
  });
  library.add("reciprocal(x)",
              [](Invocation &call) { return binary(call.emitter, Div, 1.0, call.operand("x")); });
  library.add("isnan(x)", [](Invocation &call) {
    const Object x = call.operand("x");
    return binary(call.emitter, Ne, x, x);
  });
  library.add("isfinite(x)", isFinite);
  library.add("sign(x)", sign);
  library.add("clip(x, lo=, hi=)", clipCall);
  library.add("where(c, a, b)", where);
  library.add("cast(x, dtype, mode=, saturate=)", cast);
  library.add("round(x, decimals=)", roundCall);
}

} // namespace ptoc::frontend
