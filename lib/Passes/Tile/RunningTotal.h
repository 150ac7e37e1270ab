#pragma once

#include "IR/Builder.h"

namespace ptoc {

/// The total of a reduction, or the carry of a scan, over an axis that is walked in parts.
///
/// A float that many small parts are added to drifts, and at last stops growing. So a long sum moves what it
/// has gathered into a second variable now and then, and keeps what that addition rounded away. Its error
/// then does not grow with its length.
class RunningTotal {
public:
  /// Declares the variables for `op`, a `reduce` or a `cumsum`, which will get at most `mostParts` parts.
  RunningTotal(const Builder &builder, const Op &op, const Type &type, int64_t mostParts);

  /// Combines the total with `partial`, the result of one part.
  void add(const Builder &builder, Value *partial) const;
  /// Comes after all the work on the part numbered `part`, as its branch would cut that work in two.
  void endPart(const Builder &builder, Sym part) const;
  /// The total so far. It may change with the next `add`.
  Value *value(const Builder &builder) const;

private:
  void settle(const Builder &builder) const;

  const Op *op;
  Value *recent;
  Value *settled = nullptr; ///< Only for a long sum of floats.
};

} // namespace ptoc
