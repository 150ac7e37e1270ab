#include "IR/SymNode.h"
#include "Support/FloatText.h"
#include "Support/Strings.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <numeric>

namespace ptoc {
namespace {

std::string sumText(Sym sum) {
  std::string text;
  const auto append = [&](int64_t amount, const std::string &atom) {
    const bool negative = amount < 0 && amount != INT64_MIN;
    const std::string magnitude = std::to_string(negative ? -amount : amount);
    text += text.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
    text += atom.empty() ? magnitude : magnitude == "1" ? atom : magnitude + "*" + atom;
  };
  for (bool positive : {true, false}) {
    for (const auto &[coefficient, atom] : sum.terms())
      if ((coefficient > 0) == positive)
        append(coefficient, atom.str());
    if (sum.constantWord() != 0 && (sum.constantWord() > 0) == positive)
      append(sum.constantWord(), "");
  }
  return text;
}

Sym sumOf(Sym sum, llvm::function_ref<Sym(Sym)> valueOf) {
  LinearForm total(sum.constantWord());
  for (const auto &[coefficient, atom] : sum.terms())
    total.add(valueOf(atom), coefficient);
  return total.intern();
}

int64_t sumOf(Sym sum, llvm::function_ref<int64_t(Sym)> valueOf) {
  int64_t total = sum.constantWord();
  for (const auto &[coefficient, atom] : sum.terms())
    total = applyScalar(ScalarOp::Add, total, applyScalar(ScalarOp::Mul, valueOf(atom), coefficient));
  return total;
}

/// Folds an expression bottom-up, visiting each shared application once.
template <class Result, class Leaf, class Combine>
class Folder {
public:
  Folder(Leaf leaf, Combine combine) : leaf(leaf), combine(combine) {}

  Result operator()(Sym value) {
    if (value.kind() == Sym::Kind::Sum)
      return sumOf(value, llvm::function_ref<Result(Sym)>(*this));
    if (const std::optional<Result> given = leaf(value))
      return *given;
    if (const auto known = done.find(value.identity()); known != done.end())
      return known->second;
    const Result lhs = (*this)(value.lhs()), rhs = (*this)(value.rhs());
    return done[value.identity()] = combine(value, lhs, rhs);
  }

private:
  Leaf leaf;
  Combine combine;
  llvm::SmallDenseMap<const SymNode *, Result, 8> done;
};

template <class Result, class Leaf, class Combine>
Result fold(Sym value, Leaf leaf, Combine combine) {
  return Folder<Result, Leaf, Combine>(leaf, combine)(value);
}

} // namespace

Sym Sym::ofFloat(float value) {
  Sym constant(floatToWord(value));
  constant.floatConstant = true;
  return constant;
}

Sym::Kind Sym::kind() const { return !node ? Kind::Constant : word != 0 ? Kind::Sum : node->kind; }
bool Sym::isFloat() const { return node ? node->isFloat : floatConstant; }
llvm::StringRef Sym::name() const { return node->name; }
llvm::ArrayRef<SymTerm> Sym::terms() const { return node->terms; }
ScalarOp Sym::op() const { return node->op; }
Sym Sym::lhs() const { return node->lhs; }
Sym Sym::rhs() const { return node->rhs; }
uint32_t Sym::treeSize() const { return node ? node->treeSize : 1; }

Sym Sym::withOperands(Sym lhs, Sym rhs) const { return isWrapped() ? wrapped(lhs) : apply(op(), lhs, rhs); }

Range Sym::range() const {
  if (isFloat())
    return {};
  return node ? addRanges(node->range, {word, word}) : Range{word, word};
}

int64_t Sym::divisor() const { return word == INT64_MIN ? 1 : std::gcd(node ? node->divisor : 0, word); }

std::string Sym::str() const {
  switch (kind()) {
  case Kind::Constant: return floatConstant ? floatText(wordToFloat(word)) : std::to_string(word);
  case Kind::Variable: return "$" + node->name;
  case Kind::Sum: return sumText(*this);
  case Kind::Apply: break;
  }
  if (isWrapped())
    return "wrap(" + lhs().str() + ")";
  return std::string(nameOf(op())) + "(" + lhs().str() + (isUnary(op()) ? "" : ", " + rhs().str()) + ")";
}

std::string str(llvm::ArrayRef<Sym> list) {
  return "[" + commaSeparated(list, [](Sym item) { return item.str(); }) + "]";
}

Facts loopFacts(Sym start, Sym stop, Sym step) {
  Sym last = stop - 1;
  if (const std::optional<int64_t> stride = step.constant(); stride > 0) {
    const Sym span = stop - start;
    if (span.isConstant())
      last = start + floorDiv(span - 1, step) * step;
    else if (provablyDivisible(span, *stride))
      last = stop - step;
  }
  const int64_t first = start.range().low;
  const Range reach = addRanges(start.limits(), multiplyRanges({0, MostTrips}, step.limits()));
  return {
      .range = {first, std::max(first, last.range().high)},
      .divisor = std::gcd(start.divisor(), step.divisor()),
      .atLeast = start,
      .atMost = last,
      .limits = {start.limits().low, std::max(start.limits().low, std::min(reach.high, last.limits().high))}};
}

llvm::SmallVector<SymTerm, 4> termsOf(Sym a) {
  return a.isConstant() ? llvm::SmallVector<SymTerm, 4>() : llvm::SmallVector<SymTerm, 4>(a.terms());
}

void forEachVariable(Sym a, llvm::function_ref<void(Sym)> visit) {
  llvm::SmallPtrSet<const SymNode *, 16> seen;
  for (Syms pending{a}; !pending.empty();) {
    const Sym next = pending.pop_back_val();
    if (next.isConstant())
      continue;
    for (const auto &[coefficient, atom] : next.terms()) {
      if (!seen.insert(atom.identity()).second)
        continue;
      if (atom.kind() == Sym::Kind::Variable)
        visit(atom);
      else
        pending.append({atom.rhs(), atom.lhs()});
    }
  }
}

bool mentions(Sym a, Sym variable) {
  bool found = false;
  forEachVariable(a, [&](Sym other) { found |= other == variable; });
  return found;
}

Sym substitute(Sym a, llvm::function_ref<std::optional<Sym>(Sym)> replacement) {
  const auto leaf = [&](Sym value) -> std::optional<Sym> {
    if (value.isConstant())
      return value;
    const std::optional<Sym> replaced = replacement(value);
    return !replaced && value.kind() == Sym::Kind::Variable ? value : replaced;
  };
  return fold<Sym>(a, leaf, [](Sym atom, Sym x, Sym y) {
    const bool isUnchanged = x == atom.lhs() && y == atom.rhs() && !atom.isWrapped();
    return isUnchanged ? atom : atom.withOperands(x, y);
  });
}

int64_t evaluate(Sym a, llvm::function_ref<int64_t(Sym)> valueOf) {
  const auto leaf = [&](Sym value) -> std::optional<int64_t> {
    if (value.isConstant())
      return value.constantWord();
    return value.kind() == Sym::Kind::Variable ? std::optional(valueOf(value)) : std::nullopt;
  };
  return fold<int64_t>(a, leaf, [](Sym atom, int64_t x, int64_t y) { return applyScalar(atom.op(), x, y); });
}

} // namespace ptoc
