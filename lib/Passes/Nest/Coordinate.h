#pragma once

#include "IR/Sym.h"

namespace ptoc {

/// A tensor's position on one axis, at each point of a nest.
struct Coordinate {
  /// `step` times the nest's position on `axis`.
  struct Term {
    int axis;
    Sym step = 1;
    bool operator==(const Term &) const = default;
  };

  Sym offset;
  llvm::SmallVector<Term, 1> terms = {};

  bool operator==(const Coordinate &) const = default;
  /// Adds `factor` times `other`.
  void add(const Coordinate &other, Sym factor);
  /// How many positions it spans in a nest of that extent.
  Sym length(llvm::ArrayRef<Sym> extent) const;
};
using Coordinates = llvm::SmallVector<Coordinate, 4>;

/// The same elements before a reshape.
struct Unreshaped {
  Coordinates source; ///< Empty if the nest runs over the end of a row.
  /// Then, if one term alone does that: the term, the positions that are left in the row, and its size.
  struct Overrun {
    Coordinate::Term term;
    Sym room, size;
  };
  std::optional<Overrun> overrun = {};
};
Unreshaped unreshape(const Coordinates &index, llvm::ArrayRef<Sym> shape, llvm::ArrayRef<Sym> sourceShape,
                     llvm::ArrayRef<Sym> extent);

} // namespace ptoc
