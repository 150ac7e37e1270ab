#pragma once

#include "IR/Builder.h"
#include "Passes/Nest/Coordinate.h"
#include "Passes/Nest/StridedView.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {

/// Where the values that a nest does not compute itself are.
class ValueHomes {
public:
  virtual ~ValueHomes() = default;
  /// Whether `user` may compute `value` from its operands.
  virtual bool isLazy(Value *value, const Op &user) const = 0;
  /// Whether the value is only a rearrangement of something in memory.
  virtual bool isView(const Value *value) const = 0;
  /// Stores the value, or its source, if it is not in memory yet.
  virtual StridedView locate(Value *value, const Op &user) = 0;
  /// Gives the value a row-major temporary of its own, filled where it is defined.
  virtual StridedView store(Value *value) = 0;
};

/// Builds one nest by pulling in the expressions that its root needs, folding their views into its loads.
class NestBuilder {
public:
  using Index = Coordinates;

  /// The nest would not straddle a `concat`, or the rows of a `reshape`, if it were cut along `axis` of the
  /// root's extents, at `position`.
  struct Cut {
    int axis;
    Sym position;
  };

  /// A nest over `extent`, for the tensor operation `root`. Axes of extent 1 are dropped, but for the last
  /// `keptAxes`. Cuts are asked for only if `mayCut`.
  NestBuilder(const Builder &builder, ValueHomes &homes, const Op &root, llvm::ArrayRef<Sym> extent,
              int keptAxes = 0, bool mayCut = false);

  Op &nest() const { return *made; }
  const Builder &body() const { return inside; }
  /// The nest's own points, from `origin`.
  Index points(llvm::ArrayRef<Sym> origin = {}) const;
  /// Makes one core walk that axis of the root's extents; gives the nest's axis, or -1 if it was dropped.
  int sweep(int axis);

  /// The elements of `value` at `index`, stretching axes of size 1.
  Value *compute(Value *value, Index index);
  Value *load(const StridedView &view, DType dtype, const Index &index);
  /// The running sums of `x` along the nest's `axis`.
  Value *scan(Value *x, int axis) const;
  /// Stores `x`; with `indices`, at those positions of `view` along `axis`, which has `size` of them.
  Op *store(Value *x, const StridedView &view, const Index &index);
  Op *scatter(Value *x, Value *indices, StridedView view, int axis, Sym size);

  std::optional<Cut> wantedCut() const { return cut; }
  /// The outermost operation that had a tile hint, and its index.
  const Op *hinted = nullptr;
  Index hintedIndex;

private:
  Value *computeLazily(const Op &op, const Index &index);
  Value *computeLayout(const Op &op, const Index &index);
  Value *computeReshape(const Op &op, const Index &index);
  Value *computeIota(const Builder &at, const Op &op, const Coordinate &position) const;
  /// Gives a stand-in, as the nest will be discarded.
  Value *askForCut(const Op &op, Coordinate::Term along, Sym room);
  Value *computeConcat(const Op &op, Index index);
  Value *computeGather(const Op &op, Index index);
  Value *loadFromHome(Value *value, const Index &index);
  /// The `offset` and `strides` of an access, and the extent that it spans.
  std::pair<Builder::Attrs, Syms> address(const StridedView &view, const Index &index) const;

  ValueHomes &homes;
  const Op &root;
  Op *made;
  Builder inside;
  Syms extent;
  llvm::SmallVector<int> nestAxes; ///< For each axis of the root's extents.
  bool mayCut;
  std::optional<Cut> cut;
  llvm::DenseMap<const Value *, std::vector<std::pair<Index, Value *>>> computed;
};

} // namespace ptoc
