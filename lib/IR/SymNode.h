#pragma once

// The inside of a symbolic scalar, for the files that implement Sym.h.

#include "IR/Sym.h"

namespace ptoc {

struct SymNode {
  Sym::Kind kind;
  ScalarOp op = ScalarOp::Add;
  bool isFloat = false;
  Sym lhs = {}, rhs = {};
  llvm::SmallVector<SymTerm, 2> terms = {}; ///< An atom's one term is itself.
  std::string name = {};
  std::optional<Sym> atLeast = {}, atMost = {};
  Range range = {};
  mutable Range limits = {}; ///< Of an atom. `limitProducts` may narrow them later.
  int64_t divisor = 1;
  uint32_t treeSize = 1;
  uint32_t serial = 0; ///< Order of creation.
  uint64_t hash = 0;   ///< Of structure and names alone, so that order survives printing.
  uint64_t rank = 0;   ///< Its size and the start of its name, which decide most comparisons.
  SymContext::Store *store = nullptr;
  const SymNode *nextWithKey = nullptr; ///< In the store's table.

  Sym plus(int64_t constant) const {
    Sym sum;
    sum.node = this;
    sum.word = constant;
    return sum;
  }
};

/// A sum being worked on: terms in canonical order, with no zero coefficient.
struct LinearForm {
  llvm::SmallVector<SymTerm, 6> terms;
  int64_t constant = 0;
  bool overflowed = false; ///< A coefficient has wrapped, so only the low 64 bits of the sum are right.

  LinearForm() = default;
  explicit LinearForm(Sym value) { add(value, 1); }
  void add(Sym value, int64_t scale);
  Range range() const;
  Sym intern() const;
};

/// `op(a, b)` as it stands; one of them is not constant.
Sym internApply(ScalarOp op, Sym a, Sym b);
/// What `prove` gives for `a + gap <= b`, or gave the first time. One of the two is not constant.
bool rememberProof(Sym a, Sym b, int64_t gap, llvm::function_ref<bool()> prove);
/// Adds the factors of a product of atoms to `factors`.
void appendFactors(Sym atom, Syms &factors);
/// The canonical order of operands: constants first.
bool precedes(Sym a, Sym b);

inline Range intersect(Range a, Range b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }
Range addRanges(Range a, Range b);
Range multiplyRanges(Range a, Range b);
Range rangeOfApply(ScalarOp op, Range a, Range b);

} // namespace ptoc
