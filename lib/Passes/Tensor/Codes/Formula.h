#pragma once

#include "IR/Builder.h"

namespace ptoc::codes {

/// A tensor on which to write elementwise formulas, or a constant that takes the type of the tensor it meets.
class Formula {
public:
  Formula(const Builder &builder, Value *value) : value(value), builder(&builder) {}
  Formula(int constant) : constant(constant) {}
  Formula(double constant) : constant(Sym::ofFloat(static_cast<float>(constant))) {}

  /// The last tensor among the operands gives the constants their type.
  static Formula of(OpKind kind, std::initializer_list<Formula> operands);

  Formula as(DType dtype, std::optional<Rounding> mode = {}, bool saturate = false) const {
    return {*builder, builder->cast(value, dtype, mode, saturate)};
  }
  /// For whole numbers that `dtype` holds. A device needs fewer steps to saturate than to wrap.
  Formula exactlyAs(DType dtype) const { return as(dtype, {}, /*saturate=*/true); }
  /// The `f32` that has the bits of this `i32`, or the reverse.
  Formula reinterpreted() const;

  Value *value = nullptr;

private:
  const Builder *builder = nullptr;
  Sym constant;
};

inline Formula operator+(Formula a, Formula b) { return Formula::of(OpKind::Add, {a, b}); }
inline Formula operator-(Formula a, Formula b) { return Formula::of(OpKind::Sub, {a, b}); }
inline Formula operator*(Formula a, Formula b) { return Formula::of(OpKind::Mul, {a, b}); }
inline Formula operator&(Formula a, Formula b) { return Formula::of(OpKind::And, {a, b}); }
inline Formula operator|(Formula a, Formula b) { return Formula::of(OpKind::Or, {a, b}); }
inline Formula operator<<(Formula a, int count) { return Formula::of(OpKind::ShiftLeft, {a, count}); }
inline Formula operator>>(Formula a, int count) { return Formula::of(OpKind::ShiftRight, {a, count}); }
inline Formula isEqual(Formula a, Formula b) { return Formula::of(OpKind::Eq, {a, b}); }
inline Formula isLess(Formula a, Formula b) { return Formula::of(OpKind::Lt, {a, b}); }
inline Formula larger(Formula a, Formula b) { return Formula::of(OpKind::Maximum, {a, b}); }
inline Formula smaller(Formula a, Formula b) { return Formula::of(OpKind::Minimum, {a, b}); }
inline Formula clamped(Formula x, int low, int high) { return smaller(larger(x, low), high); }
inline Formula magnitude(Formula a) { return Formula::of(OpKind::Abs, {a}); }
inline Formula where(Formula condition, Formula a, Formula b) {
  return Formula::of(OpKind::Where, {condition, a, b});
}

} // namespace ptoc::codes
