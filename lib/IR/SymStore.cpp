#include "IR/SymNode.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

#include <deque>
#include <numeric>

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

uint64_t rankOf(const SymNode &node) {
  uint64_t rank = node.treeSize;
  for (size_t i = 0; i < 4; ++i)
    rank = rank << 8 | (i < node.name.size() ? static_cast<uint8_t>(node.name[i]) : 0);
  return rank;
}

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
  llvm::DenseMap<uint64_t, const SymNode *> byKey;
  llvm::DenseMap<std::tuple<const SymNode *, const SymNode *, int64_t>, bool> proofs;

  /// The table keeps the two largest keys for itself.
  static uint64_t usable(uint64_t key) { return key >> 1; }

  const SymNode *find(uint64_t key, llvm::function_ref<bool(const SymNode &)> matches) const {
    const SymNode *node = byKey.lookup(usable(key));
    while (node && !matches(*node))
      node = node->nextWithKey;
    return node;
  }

  const SymNode *add(SymNode &&fresh, uint64_t key = 0) {
    SymNode &node = nodes.emplace_back(std::move(fresh));
    node.store = this;
    node.serial = nodes.size();
    node.rank = rankOf(node);
    node.limits = intersect(node.limits, node.range);
    if (node.kind != Sym::Kind::Sum)
      node.terms.push_back({1, node.plus(0)});
    if (node.kind != Sym::Kind::Variable)
      node.nextWithKey = std::exchange(byKey[usable(key)], &node);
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

bool rememberProof(Sym a, Sym b, int64_t gap, llvm::function_ref<bool()> prove) {
  int64_t slack = 0;
  if (__builtin_sub_overflow(b.constantWord(), a.constantWord(), &slack) ||
      __builtin_sub_overflow(slack, gap, &slack))
    return prove();
  auto &proofs = (a.isConstant() ? b : a).identity()->store->proofs;
  const std::tuple claim(a.identity(), b.identity(), slack);
  if (const auto known = proofs.find(claim); known != proofs.end())
    return known->second;
  const bool holds = prove();
  proofs.try_emplace(claim, holds);
  return holds;
}

bool precedes(Sym a, Sym b) {
  const SymNode *x = a.identity(), *y = b.identity();
  if (x == y)
    return a.constantWord() < b.constantWord();
  if (!x || !y)
    return !x;
  if (x->rank != y->rank)
    return x->rank < y->rank;
  if (x->name.empty() && y->name.empty())
    return std::tie(x->hash, x->serial) < std::tie(y->hash, y->serial);
  return std::tie(x->name, x->hash, x->serial) < std::tie(y->name, y->hash, y->serial);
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
  // Both lists are in order, so each search goes on from the last.
  size_t place = 0;
  for (const SymTerm &term : value.identity()->terms) {
    while (place < terms.size() && terms[place].atom != term.atom && precedes(terms[place].atom, term.atom))
      ++place;
    if (place == terms.size())
      terms.push_back({0, term.atom});
    else if (terms[place].atom != term.atom)
      terms.insert(terms.begin() + place, {0, term.atom});
    terms[place].coefficient = scaled(terms[place].coefficient, term.coefficient);
    if (terms[place].coefficient == 0)
      terms.erase(terms.begin() + place);
    else
      ++place;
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
