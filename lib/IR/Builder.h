#pragma once

#include "IR/OpViews.h"

namespace ptoc {

/// Appends operations to a region. It works out result types but checks nothing: that is the frontend's
/// job for users, and the verifier's for passes. A builder is cheap to copy.
class Builder {
public:
  using Values = llvm::ArrayRef<Value *>;
  using Attrs = std::vector<Attr>;

  Builder(Function &function, Region &region) : fn(&function), region(&region) {}

  Function &function() const { return *fn; }
  /// The same location, label and hint, appending to `other`.
  Builder into(Region &other) const;
  /// The same region, with the location, label and hint of `op`.
  Builder like(const Op &op) const;

  Op *op(OpKind kind, Values operands, Attrs attrs = {}) const;
  /// For an operation that has been taken out of its region.
  void append(Op &op) const { region->push_back(&op); }
  Value *value(OpKind kind, Values operands, Type type, Attrs attrs = {}) const;
  /// An operation that binds a variable named after `stem`.
  Op *binder(OpKind kind, llvm::StringRef stem, Values operands, Attrs attrs) const;

  /// Fill these through `into(op->body())`; an `if` has its `else` in `regions[1]`.
  Op *loop(llvm::StringRef index, Sym start, Sym stop, Sym step = 1) const;
  Op *branch(Sym condition) const;
  /// Each `{}` in `message` stands for one of `args`; `{{` is a brace. Nothing is added if `condition` is 1.
  void check(Sym condition, ErrorCode code, llvm::StringRef message, llvm::ArrayRef<Sym> args = {}) const;

  Value *alloc(DType dtype, llvm::ArrayRef<Sym> shape) const;
  Value *read(Value *buffer) const;
  void write(Value *x, Value *buffer, llvm::ArrayRef<Sym> offset, llvm::ArrayRef<Sym> extent) const;

  Value *full(Sym value, Type type) const;
  /// `value` in `dtype`, with `rank` axes of size 1.
  Value *splat(Sym value, DType dtype, int rank) const;
  /// The positions 0 to `valid` along `axis`, stretchable along the others.
  Value *iota(DType dtype, int rank, int axis, Sym size, Sym valid) const;
  /// Operands have one rank. The result's sizes and valid extents follow the rules of broadcasting.
  Value *elementwise(OpKind kind, Values operands) const;
  /// Nothing is added if `x` has that type. By default it rounds to the nearest float, or towards 0.
  Value *cast(Value *x, DType dtype, std::optional<Rounding> mode = {}, bool saturate = false) const;
  /// Keeps `axis`, with size 1.
  Value *reduce(Reduction kind, Value *x, int axis) const;
  Value *permute(Value *x, llvm::ArrayRef<int> order) const;
  /// The first elements of `x` on each axis, as `type`. Nothing is added if `x` has that type.
  Value *corner(Value *x, const Type &type) const;
  /// A new axis of size 1 before `axis`.
  Value *unsqueeze(Value *x, int axis) const;

  const Location *location = nullptr;
  llvm::StringRef label;
  llvm::ArrayRef<int64_t> hint;

private:
  Function *fn;
  Region *region;
};

/// The shape and valid extents that operands of one rank broadcast to, with the last one's element type.
Type broadcastType(llvm::ArrayRef<Value *> operands);

} // namespace ptoc
