#include "IR/SymNode.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace ptoc {
namespace {

using enum ScalarOp;

bool isTruthValue(Sym a) { return a.range().low >= 0 && a.range().high <= 1; }
bool provablyWithin(Sym a, Sym limit) { return provablyNonNegative(a) && provablyLess(a, limit); }

Sym internCommutative(ScalarOp op, Sym a, Sym b) {
  return precedes(b, a) ? internApply(op, b, a) : internApply(op, a, b);
}

Sym monomial(Syms factors) {
  llvm::sort(factors, precedes);
  Sym result = 1;
  for (auto [i, factor] : llvm::enumerate(factors)) {
    if (i == 0)
      result = factor;
    else if (factor != factors[i - 1] || !isTruthValue(factor))
      result = internApply(Mul, result, factor);
  }
  return result;
}

/// With the constant term as a multiple of the atom 1.
llvm::SmallVector<SymTerm, 4> allTermsOf(Sym a) {
  llvm::SmallVector<SymTerm, 4> terms = termsOf(a);
  if (a.constantWord() != 0)
    terms.push_back({a.constantWord(), 1});
  return terms;
}

/// Whether multiplying out `a * b` overflows a coefficient.
bool productWraps(Sym a, Sym b) {
  LinearForm sum;
  for (const SymTerm &term : allTermsOf(a))
    sum.add(b, term.coefficient);
  return sum.overflowed;
}

std::optional<Sym> cancelTerm(SymTerm term, SymTerm by) {
  if (floorMod(term.coefficient, by.coefficient) != 0)
    return std::nullopt;
  Syms factors, unwanted;
  appendFactors(term.atom, factors);
  appendFactors(by.atom, unwanted);
  for (Sym factor : unwanted) {
    auto *found = llvm::find(factors, factor);
    if (found == factors.end())
      return std::nullopt;
    factors.erase(found);
  }
  return product(factors) * floorDiv(term.coefficient, by.coefficient);
}

/// `a` as `by * quotient + rest`, moving every term that `by` divides into the quotient, unless the rest
/// could then overflow.
std::pair<Sym, Sym> splitMultiples(Sym a, int64_t by) {
  LinearForm quotient(floorDiv(a.constantWord(), by)), rest(floorMod(a.constantWord(), by));
  for (const auto &[coefficient, atom] : termsOf(a)) {
    if (coefficient % by == 0)
      quotient.add(atom, coefficient / by);
    else
      rest.add(atom, coefficient);
  }
  const Sym left = rest.intern();
  if (left != a && !provablyFits(left) && provablyFits(a))
    return {0, a};
  return {quotient.intern(), left};
}

Sym simplifyFloorDiv(Sym a, Sym b) {
  if (a == 0 || b == 0)
    return 0;
  if (!(b.constant() > 0)) {
    if (const std::optional<Sym> exact = provablyPositive(b) ? divideExactly(a, b) : std::nullopt)
      return *exact;
    return provablyWithin(a, b) ? 0 : internApply(FloorDiv, a, b);
  }
  const int64_t by = *b.constant();
  auto [quotient, rest] = splitMultiples(a, by);
  if (rest.isConstant() || provablyWithin(rest, by))
    return quotient;
  if (provablyLessOrEqual(by, rest) && provablyLess(rest - by, by))
    return quotient + 1;
  // What is left of the constant term cannot carry unless it reaches a common divisor.
  const int64_t common = std::gcd((rest - rest.constantWord()).divisor(), by);
  return quotient + internApply(FloorDiv, rest - std::max<int64_t>(rest.constantWord(), 0) % common, by);
}

Sym simplifyMod(Sym a, Sym b) {
  if (b == 0 || divideExactly(a, b))
    return 0;
  if (const std::optional<int64_t> by = b.constant(); by > 0) {
    if (provablyDivisible(a - a.constantWord(), *by))
      return floorMod(a.constantWord(), *by);
    a = splitMultiples(a, *by).second;
  }
  return provablyWithin(a, b) ? a : internApply(Mod, a, b);
}

Sym simplifyExtreme(ScalarOp op, Sym a, Sym b) {
  const auto wins = [&](Sym x, Sym y) {
    return op == Min ? provablyLessOrEqual(x, y) : provablyLessOrEqual(y, x);
  };
  if (precedes(b, a))
    std::swap(a, b);
  if (wins(a, b))
    return a;
  if (wins(b, a))
    return b;
  for (auto [nested, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (nested.isApply(op) && wins(other, nested.lhs()))
      return apply(op, other, nested.rhs());
    if (nested.isApply(op) && wins(other, nested.rhs()))
      return apply(op, other, nested.lhs());
    // Clamps have their constant floor outermost, so that equal ones look alike.
    if (op == Min && nested.isApply(Max) && nested.lhs().isConstant() && wins(nested.lhs(), other)) {
      const bool sameFloor = other.isApply(Max) && other.lhs() == nested.lhs();
      return max(nested.lhs(), min(nested.rhs(), sameFloor ? other.rhs() : other));
    }
  }
  return internApply(op, a, b);
}

Sym simplifyLess(Sym a, Sym b) {
  if (provablyLess(a, b))
    return 1;
  if (provablyLessOrEqual(b, a))
    return 0;
  return a == 0 && isTruthValue(b) ? b : internApply(Less, a, b);
}

Sym simplifyEqual(Sym a, Sym b) {
  if (precedes(b, a))
    std::swap(a, b);
  if (const Sym difference = unwrapped(a - b); difference.isConstant())
    return difference == 0;
  if (provablyEqual(a, b))
    return 1;
  if (provablyLess(a, b) || provablyLess(b, a))
    return 0;
  if (isTruthValue(b) && (a == 0 || a == 1))
    return a == 1 ? b : logicalNot(b);
  return internApply(Equal, a, b);
}

} // namespace

void appendFactors(Sym atom, Syms &factors) {
  if (atom.isApply(Mul)) {
    appendFactors(atom.lhs(), factors);
    appendFactors(atom.rhs(), factors);
  } else if (atom != 1) {
    factors.push_back(atom);
  }
}

Sym operator+(Sym a, Sym b) {
  if (a.isConstant())
    std::swap(a, b);
  if (b.isConstant()) {
    const int64_t constant = applyScalar(Add, a.constantWord(), b.constantWord());
    return a.isConstant() ? constant : a.identity()->plus(constant);
  }
  LinearForm sum(a);
  sum.add(b, 1);
  return sum.intern();
}

Sym operator*(Sym a, Sym b) {
  if (a.isConstant())
    std::swap(a, b);
  if (b == 1)
    return a;
  LinearForm sum;
  if (b.isConstant()) {
    sum.add(a, b.constantWord());
    return sum.intern();
  }
  constexpr size_t MostExpandedTerms = 24;
  const auto left = allTermsOf(a), right = allTermsOf(b);
  if (left.size() * right.size() > MostExpandedTerms || a.treeSize() + b.treeSize() > 16 * MostExpandedTerms)
    return internCommutative(Mul, a, b);
  for (const SymTerm &x : left)
    for (const SymTerm &y : right) {
      Syms factors;
      appendFactors(x.atom, factors);
      appendFactors(y.atom, factors);
      sum.add(monomial(std::move(factors)), applyScalar(Mul, x.coefficient, y.coefficient));
    }
  return sum.intern();
}

Sym apply(ScalarOp op, Sym a, Sym b) {
  if (isUnary(op))
    b = 0;
  if (a.isConstant() && b.isConstant()) {
    const int64_t word = applyScalar(op, a.constantWord(), b.constantWord());
    return givesFloat(op) ? Sym::ofFloat(wordToFloat(word)) : word;
  }
  switch (op) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case FloorDiv: return simplifyFloorDiv(a, b);
  case Mod: return simplifyMod(a, b);
  case Min:
  case Max: return simplifyExtreme(op, a, b);
  case Less: return simplifyLess(a, b);
  case Equal: return simplifyEqual(a, b);
  case And:
  case Or:
  case Xor: return internCommutative(op, a, b);
  default: return internApply(op, a, b);
  }
}

Sym product(llvm::ArrayRef<Sym> factors) {
  return std::accumulate(factors.begin(), factors.end(), Sym(1), [](Sym a, Sym b) { return a * b; });
}

Sym dot(llvm::ArrayRef<Sym> a, llvm::ArrayRef<Sym> b) {
  LinearForm sum;
  for (auto [x, y] : llvm::zip(a, b))
    sum.add(x * y, 1);
  return sum.intern();
}

std::optional<Sym> divideExactly(Sym a, Sym b) {
  if (b == 0)
    return std::nullopt;
  const auto terms = allTermsOf(a), by = allTermsOf(b);
  // A quotient's terms are among those that cancel one term of `b`; try each, and multiply back.
  for (const SymTerm &leading : by) {
    Sym quotient = 0;
    for (const SymTerm &term : terms)
      quotient = quotient + cancelTerm(term, leading).value_or(0);
    if (quotient * b == a && !productWraps(quotient, b))
      return quotient;
  }
  return std::nullopt;
}

} // namespace ptoc
