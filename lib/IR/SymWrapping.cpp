// Which sums fit in 64 bits, and what stands for one that may not.
//
// In a loop over a dynamic size, `16*i + 3` fits, and so it is known to be positive. The hash
// `6364136223846793005*i` does not, and becomes `wrap(6364136223846793005*i)`, whose sign is unknown.
#include "IR/SymNode.h"
#include "Support/SizeLimit.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// The bounds of a sum of whole numbers, which may lie far outside 64 bits.
struct WideRange {
  __int128 low, high;
};

constexpr __int128 FarOutside = __int128{1} << 100;

WideRange wideLimitsOf(Sym sum) {
  WideRange total{sum.constantWord(), sum.constantWord()};
  if (sum.isConstant())
    return total;
  for (const auto &[coefficient, atom] : sum.terms()) {
    const auto scaled = [&, coefficient = coefficient, atom = atom](int64_t end) {
      // Any other atom is a 64-bit word. A product with no limit can be anything.
      if (atom.isApply(ScalarOp::Mul) && (end == INT64_MIN || end == INT64_MAX))
        return (end < 0) == (coefficient < 0) ? FarOutside : -FarOutside;
      return std::clamp(__int128{end} * coefficient, -FarOutside, FarOutside);
    };
    const __int128 first = scaled(atom.identity()->limits.low), second = scaled(atom.identity()->limits.high);
    total.low += std::min(first, second);
    total.high += std::max(first, second);
  }
  return total;
}

bool isWithinShape(llvm::ArrayRef<Sym> factors, llvm::ArrayRef<Sym> shape) {
  Syms sizes;
  for (Sym size : shape)
    if (const auto terms = termsOf(size);
        terms.size() == 1 && terms[0].coefficient > 0 && size.constantWord() >= 0)
      appendFactors(terms[0].atom, sizes);
  return llvm::all_of(factors, [&](Sym factor) {
    Sym *bound = llvm::find(sizes, factor);
    if (bound == sizes.end())
      bound = llvm::find_if(sizes, [&](Sym size) { return provablyLessOrEqual(factor, size); });
    if (bound == sizes.end() || factor.range().low < 0)
      return false;
    sizes.erase(bound);
    return true;
  });
}

/// Whether the factors are a size divided into parts, and at most the number of those parts.
bool isWithinDividend(llvm::ArrayRef<Sym> factors) {
  const auto undoes = [](Sym count, Sym share) {
    return share.isApply(ScalarOp::FloorDiv) && share.lhs().range().low >= 0 &&
           share.lhs().limits().high <= LargestSize && count.range().low >= 0 &&
           provablyLessOrEqual(count, share.rhs());
  };
  return factors.size() == 2 && (undoes(factors[0], factors[1]) || undoes(factors[1], factors[0]));
}

} // namespace

Range Sym::limits() const {
  if (isFloat())
    return {};
  const auto [low, high] = wideLimitsOf(*this);
  const auto narrowed = [](__int128 end) {
    return static_cast<int64_t>(std::clamp<__int128>(end, INT64_MIN, INT64_MAX));
  };
  return intersect({narrowed(low), narrowed(high)}, range());
}

bool provablyFits(Sym a) {
  const auto [low, high] = wideLimitsOf(a);
  if (a.isFloat())
    return true;
  // `n - i` may have no lower limit, and yet be positive because `i` counts up to `n`.
  return (low >= INT64_MIN || a.range().low > INT64_MIN || provablyNonNegative(a)) &&
         (high <= INT64_MAX || a.range().high < INT64_MAX || provablyLessOrEqual(a, 0));
}

Sym wrapped(Sym a) {
  a = unwrapped(a);
  return provablyFits(a) ? a : internApply(ScalarOp::Add, a, 0);
}

Sym unwrapped(Sym a) {
  const auto isWrapped = [](const SymTerm &term) { return term.atom.isWrapped(); };
  if (a.isConstant() || llvm::none_of(a.terms(), isWrapped))
    return a;
  LinearForm sum(a.constantWord());
  for (const SymTerm &term : a.terms())
    sum.add(isWrapped(term) ? term.atom.lhs() : term.atom, term.coefficient);
  return sum.intern();
}

void limitProducts(Sym a, llvm::ArrayRef<Syms> shapes) {
  for (const auto &[coefficient, atom] : termsOf(a)) {
    Range &limits = atom.identity()->limits;
    if (!atom.isApply(ScalarOp::Mul) || limits.high <= LargestSize)
      continue;
    Syms factors;
    appendFactors(atom, factors);
    // A size claims its own place in the shape before an index can take that place.
    llvm::stable_sort(factors, [](Sym x, Sym y) { return x.identity()->serial < y.identity()->serial; });
    if (isWithinDividend(factors) ||
        llvm::any_of(shapes, [&](const Syms &shape) { return isWithinShape(factors, shape); }))
      limits = intersect(limits, {0, LargestSize});
  }
}

} // namespace ptoc
