#pragma once

#include "Support/ScalarOp.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <concepts>
#include <memory>
#include <string>

namespace ptoc {

struct SymNode;
struct SymTerm;

/// Inclusive. The extremes of int64_t stand for "no bound".
struct Range {
  int64_t low = INT64_MIN, high = INT64_MAX;
  bool operator==(const Range &) const = default;
};

/// A symbolic scalar: a 64-bit integer (truth values are 0 and 1) or an f32. Expressions are simplified as
/// they are built and interned, so `==` compares structure in constant time.
///
/// Facts are those of whole numbers, so they hold only for an expression whose value fits in 64 bits. The
/// compiler's own arithmetic is about memory that exists, and fits. A user's arithmetic need not, so the
/// frontend passes it through `wrapped`.
class Sym {
public:
  enum class Kind : uint8_t { Constant, Variable, Sum, Apply };

  Sym() = default;
  template <std::integral T>
  Sym(T value) : word(static_cast<int64_t>(value)) {}
  static Sym ofFloat(float value);

  Kind kind() const;
  bool isFloat() const;
  bool isConstant() const { return !node; }
  /// The value of an integer constant.
  std::optional<int64_t> constant() const {
    return node || floatConstant ? std::nullopt : std::optional(word);
  }
  /// A constant's 64-bit word, or the constant term of a sum.
  int64_t constantWord() const { return word; }

  llvm::StringRef name() const;          ///< Of a variable.
  llvm::ArrayRef<SymTerm> terms() const; ///< Of a sum.
  ScalarOp op() const;                   ///< Of an application, as are `lhs` and `rhs`.
  Sym lhs() const;
  Sym rhs() const;
  bool isApply(ScalarOp wanted) const { return kind() == Kind::Apply && op() == wanted; }

  /// Whether it is the result of `wrapped`, with the expression that may overflow as its `lhs`.
  bool isWrapped() const { return isApply(ScalarOp::Add); }
  /// An application of the same kind to other operands.
  Sym withOperands(Sym lhs, Sym rhs) const;

  Range range() const;
  /// Within `range`. It also uses the limits on sizes and trips, which are too large to plan tiles by.
  Range limits() const;
  /// A number that divides every value this can take; 0 for the constant 0.
  int64_t divisor() const;
  /// The number of nodes when written out as a tree.
  uint32_t treeSize() const;

  /// Identifies a variable or another non-constant, up to its constant term; null for a constant.
  const SymNode *identity() const { return node; }
  bool operator==(const Sym &) const = default;

  /// As in graph text.
  std::string str() const;

private:
  friend struct SymNode;
  const SymNode *node = nullptr;
  int64_t word = 0; // Added to `node`.
  bool floatConstant = false;
};

/// `coefficient * atom`, where the atom is a variable or an application.
struct SymTerm {
  int64_t coefficient;
  Sym atom;
  bool operator==(const SymTerm &) const = default;
};

using Syms = llvm::SmallVector<Sym, 4>;

/// What is known of an integer variable wherever it can be used.
struct Facts {
  Range range = {};
  int64_t divisor = 1;
  std::optional<Sym> atLeast = {}, atMost = {};
  bool isFloat = false;
  Range limits = {};
};

/// No run lasts for more trips of one loop than this.
inline constexpr int64_t MostTrips = int64_t{1} << 48;

/// The facts about the index of a loop with a positive step.
Facts loopFacts(Sym start, Sym stop, Sym step);

/// Owns every non-constant expression.
class SymContext {
public:
  SymContext();
  ~SymContext();
  /// A new variable, distinct from all others. `Function::newVariable` also makes the name unique.
  Sym variable(std::string name, const Facts &facts);

  struct Store;

private:
  std::unique_ptr<Store> store;
};

/// Float operations need float operands; see `toFloat`.
Sym apply(ScalarOp op, Sym a, Sym b = {});

Sym operator+(Sym a, Sym b);
Sym operator*(Sym a, Sym b);
inline Sym operator-(Sym a) { return a * -1; }
inline Sym operator-(Sym a, Sym b) { return a + -b; }
inline Sym floorDiv(Sym a, Sym b) { return apply(ScalarOp::FloorDiv, a, b); }
inline Sym floorMod(Sym a, Sym b) { return apply(ScalarOp::Mod, a, b); }
/// For positive `b`.
inline Sym ceilDiv(Sym a, Sym b) { return floorDiv(a + b - 1, b); }
inline Sym min(Sym a, Sym b) { return apply(ScalarOp::Min, a, b); }
inline Sym max(Sym a, Sym b) { return apply(ScalarOp::Max, a, b); }
inline Sym lessThan(Sym a, Sym b) { return apply(ScalarOp::Less, a, b); }
inline Sym equalTo(Sym a, Sym b) { return apply(ScalarOp::Equal, a, b); }
inline Sym toFloat(Sym a) { return a.isFloat() ? a : apply(ScalarOp::ToFloat, a); }
// On truth values.
inline Sym logicalNot(Sym a) { return 1 - a; }
inline Sym logicalAnd(Sym a, Sym b) { return min(a, b); }
inline Sym logicalOr(Sym a, Sym b) { return max(a, b); }
inline Sym lessOrEqual(Sym a, Sym b) { return logicalNot(lessThan(b, a)); }

Sym product(llvm::ArrayRef<Sym> factors);
Sym dot(llvm::ArrayRef<Sym> a, llvm::ArrayRef<Sym> b);
/// `a / b`, if `b` cancels out of `a` as a factor.
std::optional<Sym> divideExactly(Sym a, Sym b);

/// The low 64 bits of `a`, as a signed number. That is `a` itself if it provably fits. Otherwise nothing is
/// known of the result, except that sums of such results can still be equal.
Sym wrapped(Sym a);
/// An expression with the same low 64 bits, in which no term is wrapped.
Sym unwrapped(Sym a);
/// Notes the limit of each product in `a` whose factors are at most those of one parameter's shape.
void limitProducts(Sym a, llvm::ArrayRef<Syms> shapes);

// False means "not shown", never "shown otherwise".
bool provablyFits(Sym a); ///< In 64 bits.
bool provablyLessOrEqual(Sym a, Sym b);
bool provablyLess(Sym a, Sym b);
inline bool provablyNonNegative(Sym a) { return provablyLessOrEqual(0, a); }
inline bool provablyPositive(Sym a) { return provablyLess(0, a); }
inline bool provablyEqual(Sym a, Sym b) {
  return a == b || (provablyLessOrEqual(a, b) && provablyLessOrEqual(b, a));
}
inline bool provablyDivisible(Sym a, int64_t by) { return a.divisor() % by == 0; }

/// The terms of any integer expression, without its constant term.
llvm::SmallVector<SymTerm, 4> termsOf(Sym a);
/// Visits each distinct variable once.
void forEachVariable(Sym a, llvm::function_ref<void(Sym)> visit);
bool mentions(Sym a, Sym variable);
/// Rebuilds `a`, replacing each outermost variable or application for which `replacement` gives a value.
Sym substitute(Sym a, llvm::function_ref<std::optional<Sym>(Sym)> replacement);
/// The 64-bit word of `a`, given those of its variables.
int64_t evaluate(Sym a, llvm::function_ref<int64_t(Sym)> valueOf);

/// "[a, b]", as in graph text.
std::string str(llvm::ArrayRef<Sym> list);

} // namespace ptoc
