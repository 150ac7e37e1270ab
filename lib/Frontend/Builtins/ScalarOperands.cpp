// An operation between a tensor and a scalar. The scalar keeps its own value, and only the result is rounded
// or wrapped. The operation stays in the tensor's type wherever that gives the same result.
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace ptoc::frontend {
namespace {

using enum OpKind;

/// The nearest value of a float type that is not below `value`.
double roundedUp(DType dtype, double value) {
  if (!std::isfinite(value) || value == 0)
    return value;
  const int exponent = std::max(std::ilogb(value), lowestExponent(dtype));
  const double spacing = std::ldexp(1.0, exponent - dtypeInfo(dtype).fractionBits);
  const double rounded = std::ceil(value / spacing) * spacing;
  return rounded > largestFinite(dtype) ? HUGE_VAL : std::max(rounded, -largestFinite(dtype));
}

class ScalarOperation {
public:
  ScalarOperation(Emitter &emitter, OpKind kind, Value *x, const Object &scalar, bool scalarIsLeft)
      : emitter(emitter), kind(kind), x(x), dtype(x->type.dtype), scalar(scalar), scalarIsLeft(scalarIsLeft) {
  }

  Value *build() const {
    if (isFloat(dtype))
      return onFloats(elementOf(emitter, scalar, DType::F32));
    if (compares())
      return scalar.integer()          ? compareWithInteger(*scalar.integer())
             : scalar.constantNumber() ? compareWithFraction(*scalar.constantNumber())
                                       : compareWithRunTimeFloat(scalar.runTimeFloat());
    if (dtype == DType::Bool || !scalar.integer())
      return apply(kind, x, elementOf(emitter, scalar, dtype));
    return onIntegers(*scalar.integer());
  }

private:
  bool compares() const { return infoOf(kind).has(trait::Compares); }
  bool orders() const { return kind == Lt || kind == Le; }
  /// `x < s` and `s <= x` stay the same if `s` rises to the next value that an element can have. For the
  /// other two orders it may fall.
  bool mayRise() const { return (kind == Lt) != scalarIsLeft; }

  Value *apply(OpKind operation, Value *tensor, Sym element) const {
    Value *other = emitter.build().splat(element, tensor->type.dtype, tensor->type.rank());
    return elementwise(emitter, operation, {scalarIsLeft ? other : tensor, scalarIsLeft ? tensor : other});
  }

  Value *applyIn(DType wide, Sym element) const {
    Value *result = apply(kind, emitter.build().cast(x, wide), element);
    return compares() ? result : emitter.build().cast(result, dtype);
  }

  Value *onFloats(Sym single) const {
    if (isCoded(dtype))
      return applyIn(DType::F32, single);
    // Rounding keeps the order, so it may come before a choice as well as after it.
    if (dtype == DType::F32 || kind == Maximum || kind == Minimum)
      return apply(kind, x, single);
    if (!single.isConstant()) {
      const int64_t exact = int64_t{1} << precisionOf(dtype);
      const bool isExact = scalar.integer() && isWithin(*scalar.integer(), -exact, exact) == 1;
      return applyIn(isExact ? dtype : DType::F32, single);
    }
    const double value = wordToFloat(single.constantWord());
    const double above = roundedUp(dtype, value), below = -roundedUp(dtype, -value);
    if (above == below || std::isnan(value))
      return apply(kind, x, single);
    if (!compares())
      return applyIn(DType::F32, single);
    return orders() ? apply(kind, x, Sym::ofFloat(static_cast<float>(mayRise() ? above : below)))
                    : sameForAll();
  }

  /// A comparison that every element passes or fails as 0 does.
  Value *sameForAll() const {
    const Object zero = Sym(0);
    return filled(emitter,
                  scalarBinary(emitter, kind, scalarIsLeft ? scalar : zero, scalarIsLeft ? zero : scalar),
                  x->type.withDType(DType::Bool));
  }

  Value *compareWithInteger(Sym value) const {
    const Sym fits = fitsIn(value, dtype);
    if (fits == 1)
      return apply(kind, x, value);
    if (fits == 0)
      return sameForAll();
    const int64_t lowest = lowestInteger(dtype), highest = highestInteger(dtype);
    const auto clamped = [&](Sym bound) { return min(max(bound, lowest), highest); };
    const auto isAtLeast = [&](int64_t bound) { return isWithin(value, bound, INT64_MAX) == 1; };
    const auto isAtMost = [&](int64_t bound) { return isWithin(value, INT64_MIN, bound) == 1; };
    // `x < s` is `x <= s - 1`. Clamping one of the two changes nothing, if `s` is bounded on either side.
    if (orders() && (mayRise() ? isAtMost(highest) : isAtLeast(lowest)))
      return apply(kind, x, clamped(value));
    if (orders() && (mayRise() ? isAtLeast(lowest + 1) : isAtMost(highest - 1)))
      return apply(kind == Lt ? Le : Lt, x, clamped(mayRise() ? value - 1 : value + 1));
    if (!isSigned(dtype))
      return ScalarOperation(emitter, kind, emitter.build().cast(x, workingType(dtype)), scalar, scalarIsLeft)
          .build();
    // A scalar beyond the range is on the same side of every element as it is of 0.
    return apply(kind, apply(Mul, x, fits), clamped(value));
  }

  Value *compareWithFraction(double value) const {
    const double whole = mayRise() ? std::ceil(value) : std::floor(value);
    if (!(whole >= -0x1p63 && whole < 0x1p63) || (!orders() && whole != value))
      return sameForAll();
    return compareWithInteger(static_cast<int64_t>(whole));
  }

  /// An integer that f32 cannot hold lies between two floats, and the scalar does not lie between those.
  Value *compareWithRunTimeFloat(Sym value) const {
    if (holdsAllOf(DType::F32, dtype))
      return applyIn(DType::F32, value);
    const auto rounded = [&](Rounding mode) {
      return apply(kind, emitter.build().cast(x, DType::F32, mode), value);
    };
    if (orders())
      return rounded(mayRise() ? Rounding::Down : Rounding::Up);
    return elementwise(emitter, kind == Eq ? And : Or, {rounded(Rounding::Down), rounded(Rounding::Up)});
  }

  Value *onIntegers(Sym value) const {
    if (fitsIn(value, dtype) == 1)
      return apply(kind, x, value);
    // What can be chosen must fit.
    if (kind == Maximum)
      return apply(kind, x, elementOf(emitter, max(value, lowestInteger(dtype)), dtype));
    if (kind == Minimum)
      return apply(kind, x, elementOf(emitter, min(value, highestInteger(dtype)), dtype));
    if ((kind == ShiftLeft || kind == ShiftRight) && !scalarIsLeft)
      return apply(kind, x, min(max(value, -1), bitsOf(dtype)));
    // Here the low bits of the result depend only on those of the scalar. A constant with more is a mistake.
    if (llvm::is_contained({Add, Sub, Mul, And, Or, Xor, ShiftLeft}, kind))
      return apply(kind, x, value.isConstant() ? elementOf(emitter, value, dtype) : value);
    return applyIn(fitsIn(value, DType::I32) == 1 ? workingType(dtype) : DType::I64, value);
  }

  Emitter &emitter;
  OpKind kind;
  Value *x;
  DType dtype;
  const Object &scalar;
  bool scalarIsLeft;
};

} // namespace

Value *withScalar(Emitter &emitter, OpKind kind, const Object &left, const Object &right) {
  const bool scalarIsLeft = !left.tensor();
  Value *x = emitter.snapshot((scalarIsLeft ? right : left).tensor());
  return ScalarOperation(emitter, kind, x, scalarIsLeft ? left : right, scalarIsLeft).build();
}

} // namespace ptoc::frontend
