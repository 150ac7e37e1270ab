#include "Passes/Nest/TripBounds.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {

TripBounds::TripBounds(Op &loop) : inside(loop) {
  walk({&loop}, [&](const Op &op) {
    if (op.variable)
      binders.try_emplace(op.variable->identity(), Binder{&op, static_cast<int>(binders.size())});
  });
}

std::optional<Sym> TripBounds::highest(Sym scalar) const {
  int stepsLeft = 64; // Each minimum doubles the search.
  return highest(scalar, stepsLeft);
}

std::optional<Sym> TripBounds::lowest(Sym scalar) const {
  const std::optional<Sym> opposite = highest(-scalar);
  return opposite ? std::optional(-*opposite) : std::nullopt;
}

/// Minima and maxima are opened first, and inner indices go before outer ones. That lets terms cancel, as in
/// `i + min(64, n - i)`.
int TripBounds::precedenceOf(Sym atom) const {
  if (!inside.affects(atom))
    return -1;
  if (atom.kind() == Sym::Kind::Variable)
    return binders.at(atom.identity()).position;
  return atom.isApply(ScalarOp::Min) || atom.isApply(ScalarOp::Max) ? INT32_MAX : INT32_MAX - 1;
}

std::optional<Sym> TripBounds::highest(Sym scalar, int &stepsLeft) const {
  if (!provablyFits(scalar) || stepsLeft-- <= 0)
    return std::nullopt;
  if (!inside.affects(scalar))
    return scalar;
  const auto terms = termsOf(scalar);
  const SymTerm term =
      *std::ranges::max_element(terms, {}, [&](const SymTerm &each) { return precedenceOf(each.atom); });
  return highestWithout(scalar - term.atom * term.coefficient, term, stepsLeft);
}

std::optional<Sym> TripBounds::highestWithout(Sym rest, SymTerm term, int &stepsLeft) const {
  const Sym atom = term.atom;
  const bool isAdded = term.coefficient > 0;
  const auto with = [&](Sym value) { return highest(rest + value * term.coefficient, stepsLeft); };
  const auto extremeOf = [&](Sym part) { return isAdded ? highest(part) : lowest(part); };
  if (atom.kind() == Sym::Kind::Variable) {
    const Op &binder = *binders.at(atom.identity()).op;
    if (binder.kind == OpKind::For)
      return with(isAdded ? ForOp(binder).stop() - 1 : ForOp(binder).start());
    return binder.kind == OpKind::Let ? with(LetOp(binder).value()) : std::nullopt;
  }
  if (atom.isApply(ScalarOp::Min) || atom.isApply(ScalarOp::Max)) {
    const std::optional<Sym> first = with(atom.lhs()), second = with(atom.rhs());
    const bool eitherSuffices = atom.isApply(ScalarOp::Min) == isAdded;
    if (first && second)
      return eitherSuffices ? min(*first, *second) : max(*first, *second);
    return !eitherSuffices ? std::nullopt : first ? first : second;
  }
  if (atom.isApply(ScalarOp::FloorDiv) && atom.rhs().constant() > 0)
    if (const std::optional<Sym> dividend = extremeOf(atom.lhs()))
      return with(floorDiv(*dividend, atom.rhs()));
  for (auto [factor, varying] : {std::pair(atom.lhs(), atom.rhs()), std::pair(atom.rhs(), atom.lhs())})
    if (atom.isApply(ScalarOp::Mul) && !inside.affects(factor) && provablyNonNegative(factor))
      if (const std::optional<Sym> extreme = extremeOf(varying))
        return with(factor * *extreme);
  const int64_t end = isAdded ? atom.range().high : atom.range().low;
  return end > INT32_MIN && end < INT32_MAX ? with(end) : std::nullopt;
}

} // namespace ptoc
