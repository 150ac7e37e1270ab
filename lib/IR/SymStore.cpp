#include "IR/SymNode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

#include <deque>
#include <numeric>
#include <unordered_map>

namespace ptoc {
namespace {

uint64_t mix(uint64_t hash, uint64_t word) { return std::rotl((hash ^ word) * 0x9E3779B97F4A7C15ULL, 29); }

uint64_t mix(uint64_t hash, Sym value) {
  return mix(mix(hash, value.identity() ? value.identity()->hash : 0), uint64_t(value.constantWord()));
}

/// Functions reuse the names of variables, so nodes are looked up by identity and not by their `hash`.
uint64_t mixIdentity(uint64_t key, Sym value) {
  return mix(mix(key, uint64_t{value.identity() ? value.identity()->serial : 0}),
             uint64_t(value.constantWord()));
}

uint32_t cappedSize(uint64_t size) { return std::min<uint64_t>(size, 1U << 30); }

int64_t divisorOfProduct(int64_t a, int64_t b) {
  int64_t exact = 0;
  return __builtin_mul_overflow(a, b, &exact) || exact == INT64_MIN ? 1 : std::abs(exact);
}

int64_t divisorOfApply(ScalarOp op, Sym a, Sym b) {
  using enum ScalarOp;
  // Wrapping adds a multiple of 2^64, so only a power of two still divides the result.
  if (op == Add)
    return a.divisor() & -a.divisor();
  if (op == Mul)
    return divisorOfProduct(a.divisor(), b.divisor());
  if (op == Min || op == Max || op == Mod)
    return std::gcd(a.divisor(), b.divisor());
  if (op == FloorDiv && b.constant() > 0 && provablyDivisible(a, *b.constant()))
    return a.divisor() / *b.constant();
  return 1;
}

/// The extent of a tail tile, `min(16, n - i)`, is positive by facts that ranges alone do not carry.
Range tightRangeOf(ScalarOp op, Sym a, Sym b) {
  Range range = rangeOfApply(op, a.range(), b.range());
  for (int64_t floor : {1, 0})
    if (op == ScalarOp::Min && range.low < floor && range.high >= floor && provablyLessOrEqual(floor, a) &&
        provablyLessOrEqual(floor, b))
      range.low = floor;
  return range;
}

/// The length of the window from `i` to `min(i + 16, n)` is at most 16, as each case of the minimum shows.
Range tightRangeOf(const LinearForm &sum) {
  constexpr size_t MostTermsTried = 6;
  Range range = sum.range();
  for (const auto &[coefficient, atom] : sum.terms) {
    if ((!atom.isApply(ScalarOp::Min) && !atom.isApply(ScalarOp::Max)) || sum.terms.size() > MostTermsTried)
      continue;
    const auto rangeWith = [&, coefficient = coefficient, atom = atom](Sym operand) {
      LinearForm chosen = sum;
      llvm::erase(chosen.terms, SymTerm{coefficient, atom});
      chosen.add(operand, coefficient);
      return chosen.overflowed ? Range{} : chosen.range();
    };
    const bool takesLesser = atom.isApply(ScalarOp::Min) == (coefficient > 0);
    range = intersect(range, rangeOfApply(takesLesser ? ScalarOp::Min : ScalarOp::Max, rangeWith(atom.lhs()),
                                          rangeWith(atom.rhs())));
  }
  return range;
}

} // namespace

struct SymContext::Store {
  std::deque<SymNode> nodes;
  std::unordered_multimap<uint64_t, const SymNode *> byKey;

  const SymNode *find(uint64_t key, llvm::function_ref<bool(const SymNode &)> matches) const {
    for (auto [entry, end] = byKey.equal_range(key); entry != end; ++entry)
      if (matches(*entry->second))
        return entry->second;
    return nullptr;
  }

  const SymNode *add(SymNode fresh, uint64_t key = 0) {
    SymNode &node = nodes.emplace_back(std::move(fresh));
    node.store = this;
    node.serial = nodes.size();
    node.limits = intersect(node.limits, node.range);
    if (node.kind != Sym::Kind::Sum)
      node.terms.push_back({1, node.plus(0)});
    if (node.kind != Sym::Kind::Variable)
      byKey.emplace(key, &node);
    return &node;
  }
};

SymContext::SymContext() : store(std::make_unique<Store>()) {}
SymContext::~SymContext() = default;

Sym SymContext::variable(std::string name, const Facts &facts) {
  const uint64_t hash = llvm::xxh3_64bits(name);
  return store
      ->add({.kind = Sym::Kind::Variable,
             .isFloat = facts.isFloat,
             .name = std::move(name),
             .atLeast = facts.atLeast,
             .atMost = facts.atMost,
             .range = facts.range,
             .limits = facts.limits,
             .divisor = std::max<int64_t>(facts.divisor, 1),
             .hash = hash})
      ->plus(0);
}

Sym internApply(ScalarOp op, Sym a, Sym b) {
  SymContext::Store &store = *(a.isConstant() ? b : a).identity()->store;
  const uint64_t seed = static_cast<uint64_t>(op) + 1, key = mixIdentity(mixIdentity(seed, a), b);
  const SymNode *node = store.find(key, [&](const SymNode &other) {
    return other.kind == Sym::Kind::Apply && other.op == op && other.lhs == a && other.rhs == b;
  });
  if (!node)
    node = store.add({.kind = Sym::Kind::Apply,
                      .op = op,
                      .isFloat = givesFloat(op),
                      .lhs = a,
                      .rhs = b,
                      .range = tightRangeOf(op, a, b),
                      .limits = rangeOfApply(op, a.limits(), b.limits()),
                      .divisor = std::max<int64_t>(divisorOfApply(op, a, b), 1),
                      .treeSize = cappedSize(uint64_t{1} + a.treeSize() + b.treeSize()),
                      .hash = mix(mix(seed, a), b)},
                     key);
  return node->plus(0);
}

bool precedes(Sym a, Sym b) {
  const SymNode *x = a.identity(), *y = b.identity();
  if (x == y)
    return a.constantWord() < b.constantWord();
  if (!x || !y)
    return !x;
  return std::tie(x->treeSize, x->name, x->hash, x->serial) <
         std::tie(y->treeSize, y->name, y->hash, y->serial);
}

void LinearForm::add(Sym value, int64_t scale) {
  const auto scaled = [&](int64_t base, int64_t amount) {
    overflowed |= __builtin_mul_overflow(amount, scale, &amount);
    overflowed |= __builtin_add_overflow(base, amount, &base);
    return base;
  };
  constant = scaled(constant, value.constantWord());
  if (value.isConstant())
    return;
  for (const SymTerm &term : value.identity()->terms) {
    auto *place =
        llvm::partition_point(terms, [&](const SymTerm &own) { return precedes(own.atom, term.atom); });
    if (place == terms.end() || place->atom != term.atom)
      place = terms.insert(place, {0, term.atom});
    place->coefficient = scaled(place->coefficient, term.coefficient);
    if (place->coefficient == 0)
      terms.erase(place);
  }
}

Sym LinearForm::intern() const {
  if (terms.empty())
    return constant;
  if (terms.size() == 1 && terms[0].coefficient == 1)
    return terms[0].atom.identity()->plus(constant);
  SymContext::Store &store = *terms[0].atom.identity()->store;
  uint64_t hash = 0, key = 0;
  for (const auto &[coefficient, atom] : terms) {
    hash = mix(mix(hash, atom), uint64_t(coefficient));
    key = mix(mixIdentity(key, atom), uint64_t(coefficient));
  }
  if (const SymNode *known =
          store.find(key, [&](const SymNode &other) { return llvm::equal(other.terms, terms); }))
    return known->plus(constant);

  LinearForm varying = *this;
  varying.constant = 0;
  varying.overflowed = false;
  SymNode node{.kind = Sym::Kind::Sum, .range = tightRangeOf(varying), .divisor = 0, .hash = hash};
  node.terms.assign(terms.begin(), terms.end());
  for (const auto &[coefficient, atom] : terms) {
    node.divisor = std::gcd(node.divisor, divisorOfProduct(coefficient, atom.divisor()));
    node.treeSize = cappedSize(uint64_t{node.treeSize} + atom.treeSize());
  }
  return store.add(std::move(node), key)->plus(constant);
}

} // namespace ptoc
