#pragma once

#include "Passes/Rewriting.h"

namespace ptoc {

/// Bounds a scalar over all trips of a loop and of the loops inside it, in terms that are known outside.
class TripBounds {
public:
  explicit TripBounds(Op &loop);

  std::optional<Sym> lowest(Sym scalar) const;
  std::optional<Sym> highest(Sym scalar) const;

private:
  std::optional<Sym> highest(Sym scalar, int &stepsLeft) const;
  std::optional<Sym> highestWithout(Sym rest, SymTerm term, int &stepsLeft) const;
  int precedenceOf(Sym atom) const;

  struct Binder {
    const Op *op;
    int position;
  };
  Definitions inside;
  llvm::DenseMap<const SymNode *, Binder> binders;
};

} // namespace ptoc
