#pragma once

#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {

/// Follows the tiles that only count positions, and the masks that compare them. Under a causal mask most
/// tiles lie wholly on one side of the diagonal, and a test of scalars can spare them the mask.
class PositionMasks {
public:
  /// `result` is the tile that stands for `op`, whose operands are such tiles already.
  void note(const Op &op, const Value *result);
  /// A `where` that skips its mask when it can; none if nothing is known of that mask.
  std::optional<Expr> select(Expr condition, Expr a, Expr b) const;

private:
  /// The least and the greatest element, provided that nothing has wrapped.
  struct Bounds {
    Sym low, high, areTrue;
  };
  struct Comparison {
    OpKind kind;
    Value *left, *right;
    Sym alwaysHolds, neverHolds;
  };

  std::optional<Bounds> boundsOf(const Value *tile) const;

  llvm::DenseMap<const Value *, Bounds> bounds;
  llvm::DenseMap<const Value *, Comparison> comparisons;
};

} // namespace ptoc::ascend
