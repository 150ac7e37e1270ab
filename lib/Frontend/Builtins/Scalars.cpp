// Arithmetic on scalars: exact integers and doubles at compile time, symbolic at run time.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "IR/Functions.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace ptoc::frontend {
namespace {

using enum OpKind;

[[noreturn]] void refuseAtRunTime(Emitter &emitter, const Object &x) {
  emitter.fail(ErrorCode::NotConstant, "'", emitter.operation, "' takes tensors and constants, but got ",
               x.describe(), Fix{"make it a tensor first, as in full([1], value, f32)"});
}

bool powerOverflows(int64_t base, int64_t exponent, int64_t &result) {
  result = 1;
  // Past 64 only the parity matters, as any other base has overflowed.
  for (int64_t i = exponent > 64 ? 64 + exponent % 2 : exponent; i > 0; --i)
    if (__builtin_mul_overflow(result, base, &result))
      return true;
  return false;
}

bool overflows(OpKind kind, int64_t a, int64_t b) {
  int64_t result = 0;
  switch (kind) {
  case Add: return __builtin_add_overflow(a, b, &result);
  case Sub: return __builtin_sub_overflow(a, b, &result);
  case Mul: return __builtin_mul_overflow(a, b, &result);
  case FloorDiv: return a == INT64_MIN && b == -1;
  case ShiftLeft: return applyScalar(ScalarOp::ShiftRight, applyScalar(ScalarOp::ShiftLeft, a, b), b) != a;
  case Pow: return powerOverflows(a, b, result);
  default: return false;
  }
}

Sym integerPower(Emitter &emitter, Sym base, Sym exponent) {
  if (!base.constant() || !exponent.constant())
    refuseAtRunTime(emitter, base.constant() ? exponent : base);
  int64_t result = 0;
  powerOverflows(*base.constant(), *exponent.constant(), result);
  return result;
}

Sym integerArithmetic(Emitter &emitter, OpKind kind, Sym a, Sym b) {
  const bool shifts = kind == ShiftLeft || kind == ShiftRight;
  if (shifts)
    emitter.require(lessOrEqual(0, b), ErrorCode::InvalidValue, "the shift count ", b, " is negative");
  if (a.constant() && b.constant() && overflows(kind, *a.constant(), *b.constant()))
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, "' on ", a, " and ", b,
                 " overflows 64 bits");
  // Products and quotients keep the facts about ranges and divisibility.
  if (shifts && b.constant() >= 0 && b.constant() < 63)
    return integerArithmetic(emitter, kind == ShiftLeft ? Mul : FloorDiv, a, int64_t{1} << *b.constant());
  switch (kind) {
  case Add: return wrapped(a + b);
  case Sub: return wrapped(a - b);
  case Mul: return emitter.wrappedProduct(a, b);
  case FloorDiv: return floorDiv(a, b);
  case Remainder: return floorMod(a, b);
  case Maximum: return max(a, b);
  case Minimum: return min(a, b);
  case And: return apply(ScalarOp::And, a, b);
  case Or: return apply(ScalarOp::Or, a, b);
  case Xor: return apply(ScalarOp::Xor, a, b);
  case ShiftLeft: return apply(ScalarOp::ShiftLeft, a, b);
  case ShiftRight: return apply(ScalarOp::ShiftRight, a, b);
  default: return integerPower(emitter, a, b);
  }
}

double constantArithmetic(OpKind kind, double a, double b) {
  switch (kind) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case Div: return a / b;
  case FloorDiv: return std::round((a - constantArithmetic(Remainder, a, b)) / b);
  case Remainder: {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
  case Maximum: return -constantArithmetic(Minimum, -a, -b);
  case Minimum: return b < a || std::isnan(b) || (a == b && std::signbit(b)) ? b : a;
  default: return std::pow(a, b);
  }
}

Sym floatArithmetic(Emitter &emitter, OpKind kind, Sym a, Sym b) {
  using enum ScalarOp;
  switch (kind) {
  case OpKind::Add: return apply(FloatAdd, a, b);
  case OpKind::Sub: return apply(FloatSub, a, b);
  case OpKind::Mul: return apply(FloatMul, a, b);
  case Div: return apply(FloatDiv, a, b);
  case OpKind::FloorDiv: return apply(FloatFloor, apply(FloatDiv, a, b));
  case Remainder: return apply(FloatSub, a, apply(FloatMul, b, apply(FloatFloor, apply(FloatDiv, a, b))));
  case Maximum: return apply(FloatMax, a, b);
  case Minimum: return apply(FloatMin, a, b);
  default: refuseAtRunTime(emitter, a.isConstant() ? b : a);
  }
}

Truth compare(Emitter &emitter, OpKind kind, const Object &left, const Object &right) {
  Sym less, equal;
  bool isStatic = true;
  if (left.integer() && right.integer()) {
    const Sym a = *left.integer(), b = *right.integer();
    const bool orders = kind == Lt || kind == Le;
    isStatic = orders ? (a - b).isConstant() && lessThan(a, b).isConstant() : unwrapped(a - b).isConstant();
    if (kind == Le)
      return {emitter.named(lessOrEqual(a, b)), isStatic};
    (kind == Lt ? less : equal) = kind == Lt ? lessThan(a, b) : equalTo(a, b);
  } else if (left.constantNumber() && right.constantNumber()) {
    less = left.constantNumber() < right.constantNumber();
    equal = left.constantNumber() == right.constantNumber();
  } else {
    isStatic = false;
    less = apply(ScalarOp::FloatLess, left.runTimeFloat(), right.runTimeFloat());
    equal = apply(ScalarOp::FloatEqual, left.runTimeFloat(), right.runTimeFloat());
  }
  const Sym result = kind == Lt   ? less
                     : kind == Le ? logicalOr(less, equal)
                     : kind == Eq ? equal
                                  : logicalNot(equal);
  return {emitter.named(result), isStatic};
}

Truth combine(OpKind kind, Truth a, Truth b) {
  const Sym value = kind == And  ? logicalAnd(a.value, b.value)
                    : kind == Or ? logicalOr(a.value, b.value)
                                 : logicalNot(equalTo(a.value, b.value));
  return {value, a.isStatic && b.isStatic};
}

Object extreme(Invocation &call, OpKind kind) {
  llvm::ArrayRef<Object> values = call.list("values");
  if (values.size() == 1 && values[0].is<List>())
    values = values[0].as<List>()->items();
  if (values.empty())
    call.refuse("values", "at least one scalar");
  Object result = values[0];
  for (const Object &value : values) {
    if (!value.isScalar())
      call.emitter.fail(ErrorCode::InvalidType, "'", call.emitter.operation, "' takes scalars, but got ",
                        value.describe(),
                        Fix{kind == Maximum ? "for tensors use maximum(a, b), or amax(x, dim)"
                                            : "for tensors use minimum(a, b), or amin(x, dim)"});
    call.emitter.step();
    if (&value != values.begin())
      result = scalarBinary(call.emitter, kind, result, value);
  }
  return result;
}

Value *divideElementsUp(Emitter &emitter, const Object &a, const Object &b) {
  const DType dtype = (a.tensor() ? a : b).tensor()->type.dtype;
  if (!isInteger(dtype))
    emitter.fail(ErrorCode::InvalidType, "'ceil_div' needs integer elements, but got ", dtype,
                 Fix{"use ceil(a / b)"});
  Value *quotient = elementwise(emitter, FloorDiv, {a, b});
  Value *isInexact = elementwise(emitter, Ne, {elementwise(emitter, Remainder, {a, b}), Sym(0)});
  return elementwise(emitter, Add, {quotient, emitter.build().cast(isInexact, dtype)});
}

Object divideUp(Invocation &call) {
  if (call["a"].tensor() || call["b"].tensor()) {
    const Object a = call.operand("a"), b = call.operand("b");
    return divideElementsUp(call.emitter, a, b);
  }
  const Sym a = call.integer("a"), b = call.integer("b");
  if (!a.isConstant() && provablyPositive(b) && provablyFits(a + b - 1))
    return call.emitter.named(ceilDiv(a, b));
  const Object quotient = scalarBinary(call.emitter, FloorDiv, a, b);
  return scalarBinary(call.emitter, Add, quotient, logicalNot(equalTo(floorMod(a, b), 0)));
}

Object assumeDivisible(Invocation &call) {
  const Sym n = call.integer("n");
  const int64_t d = call.constant("d");
  if (d <= 0)
    call.emitter.fail(ErrorCode::InvalidValue, "'assume_divisible' needs a positive divisor, but got ", d);
  call.emitter.require(equalTo(floorMod(n, d), 0), ErrorCode::InvalidValue, "assume_divisible: ", n,
                       " is not a multiple of ", d);
  if (n.isConstant() || provablyDivisible(n, d))
    return n;
  const llvm::StringRef stem = n.kind() == Sym::Kind::Variable ? n.name() : "n";
  return *call.emitter.control().binder(Let, stem, {}, {attr::value(n), attr::divisor(d)})->variable;
}

} // namespace

Object scalarBinary(Emitter &emitter, OpKind kind, const Object &left, const Object &right) {
  if (infoOf(kind).has(trait::Compares))
    return compare(emitter, kind, left, right);
  const bool isLogic = kind == And || kind == Or || kind == Xor;
  if (isLogic && left.is<Truth>() && right.is<Truth>()) {
    const Truth both = combine(kind, *left.as<Truth>(), *right.as<Truth>());
    return Truth{emitter.named(both.value), both.isStatic};
  }
  if (kind == Div || kind == FloorDiv || kind == Remainder)
    emitter.require(compare(emitter, Ne, right, Sym(0)).value, ErrorCode::InvalidValue, "division by zero");
  const bool givesFloat = kind == Div || (kind == Pow && right.constantNumber() < 0);
  if (left.integer() && right.integer() && !givesFloat)
    return emitter.named(integerArithmetic(emitter, kind, *left.integer(), *right.integer()));
  if (isLogic || kind == ShiftLeft || kind == ShiftRight)
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs integers, but got ",
                 (left.isFloat() ? left : right).describe());
  if (left.constantNumber() && right.constantNumber())
    return constantArithmetic(kind, *left.constantNumber(), *right.constantNumber());
  return emitter.named(floatArithmetic(emitter, kind, left.runTimeFloat(), right.runTimeFloat()));
}

Object scalarUnary(Emitter &emitter, OpKind kind, const Object &x) {
  if (kind == Neg)
    return scalarBinary(emitter, Mul, x, Sym(-1));
  if (kind == Abs)
    return scalarBinary(emitter, Maximum, x, scalarUnary(emitter, Neg, x));
  if (kind == Not)
    return scalarBinary(emitter, Xor, x, x.is<Truth>() ? Object(Truth::of(true)) : Object(Sym(-1)));
  const bool rounds = kind == Floor || kind == Ceil || kind == Trunc || kind == Round;
  if (rounds && x.integer())
    return x;
  if (x.constantNumber())
    return evaluateFunction(kind, *x.constantNumber()).value();
  switch (kind) {
  case Sqrt: return emitter.named(apply(ScalarOp::FloatSqrt, x.runTimeFloat()));
  case Rsqrt: return apply(ScalarOp::FloatDiv, Sym::ofFloat(1), scalarUnary(emitter, Sqrt, x).runTimeFloat());
  case Floor: return emitter.named(apply(ScalarOp::FloatFloor, x.runTimeFloat()));
  case Ceil: return scalarUnary(emitter, Neg, scalarUnary(emitter, Floor, scalarUnary(emitter, Neg, x)));
  default: refuseAtRunTime(emitter, x);
  }
}

void addScalarFunctions(Library &library) {
  library.add("min(*values)", [](Invocation &call) { return extreme(call, Minimum); });
  library.add("max(*values)", [](Invocation &call) { return extreme(call, Maximum); });
  library.add("ceil_div(a, b)", divideUp);
  library.add("assume_divisible(n, d)", assumeDivisible);
  library.add("len(list)", [](Invocation &call) {
    if (!call["list"].is<List>())
      call.emitter.fail(
          ErrorCode::BadCall, "'len' needs a list, but got ", call["list"].describe(),
          Fix{call["list"].tensor() ? "a tensor's sizes are x.shape[i], and its rank is len(x.shape)" : ""});
    return Sym(call["list"].as<List>()->size());
  });
}

} // namespace ptoc::frontend
