#pragma once

#include "IR/Builder.h"

namespace ptoc {

struct Sorted {
  Value *positions = nullptr;
  /// The keys at those positions, if there is a quicker way to them than a gather from all the keys.
  Value *keys = nullptr;
};

/// An `argsort` for a target whose `sort` takes only `f32`. Gives no positions if that does not suit `op`.
/// With a `bound`, the keys are known to lie between 0 and that.
Sorted argsortOnSortUnit(const Builder &builder, const Op &op, std::optional<Sym> bound);

} // namespace ptoc
