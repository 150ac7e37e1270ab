#include "IR/SymNode.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

using enum ScalarOp;

/// Shows that a sum is not negative by replacing its atoms with their bounds, within a fixed effort.
class Prover {
public:
  bool prove(const LinearForm &sum) {
    if (sum.overflowed)
      return false;
    const Range range = sum.range();
    if (range.low >= 0 || range.high < 0 || --effortLeft < 0)
      return range.low >= 0;
    // A minimum that is added, or a maximum taken away, splits into two cases with nothing lost.
    for (const SymTerm &term : sum.terms)
      if (term.atom.isApply(term.coefficient > 0 ? Min : Max))
        return proveWith(sum, term, term.atom.lhs()) && proveWith(sum, term, term.atom.rhs());
    // Bounds speak of older atoms, so the newest go first.
    auto terms = sum.terms;
    llvm::sort(terms, [](const SymTerm &a, const SymTerm &b) {
      return a.atom.identity()->serial > b.atom.identity()->serial;
    });
    return llvm::any_of(terms, [&](const SymTerm &term) { return proveByBounding(sum, term); });
  }

private:
  static LinearForm without(LinearForm sum, const SymTerm &term) {
    llvm::erase(sum.terms, term);
    return sum;
  }

  /// Whether scaling by a coefficient keeps every number exact.
  static bool isModest(Sym value) {
    const auto small = [](int64_t number) { return number > INT32_MIN && number < INT32_MAX; };
    return small(value.constantWord()) &&
           llvm::all_of(termsOf(value), [&](const SymTerm &term) { return small(term.coefficient); });
  }

  bool proveWith(const LinearForm &sum, const SymTerm &term, Sym bound) {
    LinearForm bounded = without(sum, term);
    bounded.add(bound, term.coefficient);
    return prove(bounded);
  }

  bool proveByBounding(const LinearForm &sum, const SymTerm &term) {
    const Sym atom = term.atom;
    const bool added = term.coefficient > 0;
    if (atom.kind() == Sym::Kind::Variable) {
      const std::optional<Sym> &bound = added ? atom.identity()->atLeast : atom.identity()->atMost;
      return bound && proveWith(sum, term, *bound);
    }
    switch (atom.op()) {
    case Min:
    case Max: return proveWith(sum, term, atom.rhs()) || proveWith(sum, term, atom.lhs());
    case Mod: return !added && atom.rhs().range().low > 0 && proveWith(sum, term, atom.rhs() - 1);
    case Mul:
      return !added && (proveByDropping(sum, term, atom.lhs(), atom.rhs()) ||
                        proveByDropping(sum, term, atom.rhs(), atom.lhs()));
    case FloorDiv: return proveThroughQuotient(sum, term);
    default: return false;
    }
  }

  bool proveByDropping(const LinearForm &sum, const SymTerm &term, Sym mask, Sym other) {
    return mask.range().high <= 1 && other.range().low >= 0 && proveWith(sum, term, other);
  }

  /// Multiplies through by the divisor `d`, using `a - (d - 1) <= d * (a div d) <= a`.
  bool proveThroughQuotient(const LinearForm &sum, const SymTerm &term) {
    const Sym a = term.atom.lhs(), d = term.atom.rhs(), rest = without(sum, term).intern();
    if (!isModest(a) || !isModest(d) || !isModest(rest) || !isModest(term.coefficient))
      return false;
    if (d.range().low > 0) {
      const Sym scaledQuotient = term.coefficient > 0 ? a - (d - 1) : a;
      return prove(LinearForm(rest * d + scaledQuotient * term.coefficient + (d - 1)));
    }
    // If `a < (rest + 1) * d` and `a` is not negative, `d` cannot be 0.
    return term.coefficient == -1 && d.range().low == 0 && a.range().low >= 0 &&
           prove(LinearForm((rest + 1) * d - a - 1));
  }

  int effortLeft = 120;
};

/// Whether `a + gap <= b` in whole numbers.
bool provablyApart(Sym a, Sym b, int64_t gap) {
  if (a.isFloat() || b.isFloat())
    return false;
  // At either end of a range there may be no bound, but a value that fits goes no further.
  const Range left = a.range(), right = b.range();
  if (left.high < right.low || (gap == 0 && left.high == right.low))
    return true;
  if (left.low > right.high || (a.isConstant() && b.isConstant()))
    return false;
  return rememberProof(a, b, gap, [&] {
    LinearForm difference(b);
    difference.add(a, -1);
    difference.add(gap, -1);
    return Prover().prove(difference);
  });
}

} // namespace

bool provablyLessOrEqual(Sym a, Sym b) { return provablyApart(a, b, 0); }
bool provablyLess(Sym a, Sym b) { return provablyApart(a, b, 1); }

} // namespace ptoc
