#pragma once

#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/NestedBuilder.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc::ascend {

class Expander;

/// A tile on which to write formulas, or a constant that takes the type of the tile that it meets.
struct Expr {
  Expr(Expander &owner, Value *value) : owner(&owner), value(value) {}
  Expr(double constant) : constant(Sym::ofFloat(static_cast<float>(constant))) {}
  template <std::integral T>
  Expr(T constant) : constant(constant) {}

  const Type &type() const { return value->type; }
  DType dtype() const { return value->type.dtype; }

  Expander *owner = nullptr;
  Value *value = nullptr;
  Sym constant;
};

/// Any elementwise operation but `cast`, on any type that it takes, built from those that the device has.
Expr compute(OpKind kind, llvm::ArrayRef<Expr> operands);
/// Any conversion, likewise. `cast` in docs/ir.md gives the meaning.
Expr convert(Expr x, DType dtype, Rounding mode = Rounding::TiesToEven, bool saturate = false);
/// The same bits as another type of the same size.
Expr reinterpret(Expr x, DType dtype);

inline Expr operator+(Expr a, Expr b) { return compute(OpKind::Add, {a, b}); }
inline Expr operator-(Expr a, Expr b) { return compute(OpKind::Sub, {a, b}); }
inline Expr operator*(Expr a, Expr b) { return compute(OpKind::Mul, {a, b}); }
inline Expr operator/(Expr a, Expr b) { return compute(OpKind::Div, {a, b}); }
inline Expr operator&(Expr a, Expr b) { return compute(OpKind::And, {a, b}); }
inline Expr operator|(Expr a, Expr b) { return compute(OpKind::Or, {a, b}); }
inline Expr operator<<(Expr a, Expr b) { return compute(OpKind::ShiftLeft, {a, b}); }
inline Expr operator>>(Expr a, Expr b) { return compute(OpKind::ShiftRight, {a, b}); }
inline Expr operator-(Expr a) { return compute(OpKind::Neg, {a}); }
inline Expr isEqual(Expr a, Expr b) { return compute(OpKind::Eq, {a, b}); }
inline Expr isLess(Expr a, Expr b) { return compute(OpKind::Lt, {a, b}); }
inline Expr where(Expr condition, Expr a, Expr b) { return compute(OpKind::Where, {condition, a, b}); }
inline Expr larger(Expr a, Expr b) { return compute(OpKind::Maximum, {a, b}); }
inline Expr smaller(Expr a, Expr b) { return compute(OpKind::Minimum, {a, b}); }
inline Expr magnitude(Expr a) { return compute(OpKind::Abs, {a}); }
inline Expr nearestWhole(Expr a) { return compute(OpKind::Round, {a}); }

/// The type of the tiles that hold `dtype`. For an unsigned word it is the signed type of the same size.
DType tileTypeOf(DType dtype);
/// As `compute`, on tiles that hold the unsigned word `dtype`.
Expr computeUnsigned(OpKind kind, llvm::ArrayRef<Expr> operands, DType dtype);
/// As `convert`, where `x` holds `from`, and either type may be an unsigned word.
Expr convertAnySign(Expr x, DType from, DType to, Rounding mode, bool saturate);

/// An f32 function that the device lacks; `Functions.cpp` has the formulas.
Expr expandFunction(OpKind kind, llvm::ArrayRef<Expr> operands);
Expr expandSineOrCosine(Expr x, bool isCosine);
Expr expandPower(Expr x, Expr y);
Expr expandFlooredDivision(Expr a, Expr b, bool wantsRemainder);
/// For `counts` of 16 or 32 bits that are no constant.
Expr expandShift(OpKind kind, Expr x, Expr counts);
inline constexpr int64_t LargestSmallDividend = 1 << 20;
/// `x // divisor` for a positive divisor, where neither is larger in magnitude than `LargestSmallDividend`.
Expr smallQuotient(Expr x, Sym divisor);
Expr expandScan(Expr x, int axis);
/// The lowest power comes first.
Expr polynomial(Expr x, llvm::ArrayRef<double> coefficients);
/// `x * 2^n` for i32 `n` from -252 to 254.
Expr timesPowerOfTwo(Expr x, Expr n);

Expr expandIndexedLoad(Expander &in, const Op &load);
void expandStore(Expander &in, const Op &op);
/// `before` is what precedes `op` in its region.
void expandScatter(Expander &in, const Op &op, const Region &before);
/// A tile like `result`, of the elements of `source` at `positions`. Its rows start `gatherPitchOf` apart.
Expr gatherFrom(Expr source, Expr positions, const Type &result);
int64_t gatherPitchOf(const Type &source);

/// Whether the tile has a few rows, and each of its columns follows the last in GM.
bool hasPackedColumns(const Type &tile, llvm::ArrayRef<Sym> strides);
Expr loadPackedColumns(Expander &in, const Op &load);
/// The elements of `x` that `stored` covers, column by column, in one row.
Expr packColumns(Expr x, const Type &stored);

/// Whether a tile is large enough to pay for a run-time test that may keep it off the scalar unit.
bool isWorthMeasuring(const Type &tile);
/// No element of the i16 or i32 tile `x` is larger in magnitude.
Sym magnitudeBound(Expr x);
/// Computes a tile by `narrow`, with i32 in place of the i64 operands, if their magnitudes are below 2^30 and
/// `staysInRange` holds for their bounds. Otherwise it computes the tile by `wide`.
Expr inI32IfSmall(const Type &result, llvm::ArrayRef<Expr> operands,
                  llvm::function_ref<Sym(llvm::ArrayRef<Sym>)> staysInRange,
                  llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> narrow, llvm::function_ref<Expr()> wide);

inline bool isSplat(Expr x) { return x.value->definer->kind == OpKind::Full; }
/// The constant that fills a tile, as its type holds it.
std::optional<Sym> constantIn(const Value *tile);

/// Builds the operations that instruction selection accepts, and loops on the scalar unit.
class Expander : public NestedBuilder {
public:
  using NestedBuilder::NestedBuilder;

  Expr wrap(Value *value) { return {*this, value}; }
  Expr splat(Sym value, DType dtype) { return wrap(builder.splat(value, dtype, 2)); }
  Expr variable(Type type) { return wrap(builder.value(OpKind::Variable, {}, std::move(type))); }
  Expr native(OpKind kind, llvm::ArrayRef<Expr> operands);
  /// A new tile with the sizes and valid extents of `like`.
  Expr stretch(Expr x, const Type &like);
  /// `x` itself, if it has those sizes and the vector unit can read it.
  Expr materialize(Expr x, const Type &like);
  void assign(Expr x, Expr variable);
  /// A tile of `type`, which one of two formulas gives.
  Expr either(Sym condition, const Type &type, llvm::function_ref<Expr()> then,
              llvm::function_ref<Expr()> otherwise);
  /// In i32: the positions along one axis of `type`, stretchable along the other.
  Expr positions(const Type &type, int axis);
  /// The reduction of a whole tile, in a scalar.
  Sym reduceAll(Expr x, Reduction kind);

  /// The device's comparisons give packed bits, which only a `where` of the same shape can read. The result
  /// here is a `bool` tile, which is dead if all its users can take the bits.
  Expr compare(OpKind kind, Expr a, Expr b);
  Expr select(Expr condition, Expr a, Expr b);
  bool hasMask(Expr condition) const { return masks.contains(condition.value); }

  Sym scalar(ScalarOp op, Sym a, Sym b = 0) const;
  /// The position on a stretched axis is ignored.
  Sym get(Expr tile, Sym row, Sym col) const;
  void set(Expr variable, Sym row, Sym col, Sym value) const;
  void forEachElement(const Type &type, llvm::function_ref<void(Sym row, Sym col)> body);
  /// The fallback for what has no vector form: a tile of `function` on each element of `operands`.
  Expr mapElements(const Type &type, llvm::ArrayRef<Expr> operands,
                   llvm::function_ref<Sym(llvm::ArrayRef<Sym>)> function);

private:
  llvm::DenseMap<const Value *, Value *> masks;
};

Type broadcastOf(llvm::ArrayRef<Expr> operands);

} // namespace ptoc::ascend
