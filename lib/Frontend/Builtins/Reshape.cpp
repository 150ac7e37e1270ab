// reshape, and what it does to a valid region.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

using Axes = llvm::SmallVector<int, MaxRank>;

/// Axes of the old and of the new shape that hold the same elements, outermost first.
struct Group {
  Axes from, to;
};

Axes axesLongerThanOne(llvm::ArrayRef<Sym> shape) {
  Axes axes;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size != 1)
      axes.push_back(static_cast<int>(axis));
  return axes;
}

Syms pick(llvm::ArrayRef<Sym> values, llvm::ArrayRef<int> axes) {
  return Syms(llvm::map_range(axes, [&](int axis) { return values[axis]; }));
}

/// The smallest groups, from the innermost. Axes of size 1 are in none.
std::vector<Group> groupAxes(llvm::ArrayRef<Sym> oldShape, llvm::ArrayRef<Sym> newShape) {
  Axes from = axesLongerThanOne(oldShape), to = axesLongerThanOne(newShape);
  const auto splitInnermost = [&]() -> std::optional<Group> {
    for (size_t i = 1; i < from.size(); ++i)
      for (size_t j = 1; j < to.size(); ++j) {
        Group group{Axes(llvm::ArrayRef(from).take_back(i)), Axes(llvm::ArrayRef(to).take_back(j))};
        if (product(pick(oldShape, group.from)) == product(pick(newShape, group.to)))
          return group;
      }
    return std::nullopt;
  };
  std::vector<Group> groups;
  while (const std::optional<Group> group = splitInnermost()) {
    from.pop_back_n(group->from.size());
    to.pop_back_n(group->to.size());
    groups.push_back(*group);
  }
  groups.push_back({from, to});
  return groups;
}

/// Whether a box's elements come first in row-major order, with no gaps.
Sym isPrefix(llvm::ArrayRef<Sym> shape, llvm::ArrayRef<Sym> valid) {
  Sym holds = 1;
  for (size_t axis = 1; axis < shape.size(); ++axis)
    holds = logicalAnd(
        holds, logicalOr(equalTo(valid[axis], shape[axis]), lessOrEqual(product(valid.take_front(axis)), 1)));
  return holds;
}

/// The smallest box of `shape` that holds its first `count` elements.
Syms boxAround(Sym count, llvm::ArrayRef<Sym> shape) {
  if (shape.empty())
    return {};
  const Sym inner = product(shape.drop_front());
  std::optional<Sym> rows = divideExactly(count, inner);
  if (!rows && inner.constant() > 0 && provablyDivisible(count, *inner.constant()))
    rows = floorDiv(count, inner);
  Syms box(shape);
  if (rows) {
    box[0] = *rows;
    return box;
  }
  for (size_t axis = 0; axis < shape.size(); ++axis)
    box[axis] = min(shape[axis], ceilDiv(count, max(product(shape.drop_front(axis + 1)), 1)));
  return box;
}

/// An axis of size 1 is valid or empty; if one is empty, so must the result be.
void carryEmptiness(const Type &from, Type &to) {
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from.shape[axis] != 1)
      continue;
    int heir = axis < to.rank() && to.shape[axis] == 1 ? axis : llvm::find(to.shape, 1) - to.shape.begin();
    heir %= to.rank();
    to.valid[heir] = to.valid[heir] * from.valid[axis];
  }
}

/// `a` and `b` without their dynamic part, if it is the same factor in both: 160 and 8 for 160*T and 8*T.
std::pair<Sym, Sym> cancelled(Sym a, Sym b) {
  const auto left = termsOf(a), right = termsOf(b);
  if (left.size() != 1 || right.size() != 1 || left[0].atom != right[0].atom || a.constantWord() ||
      b.constantWord())
    return {a, b};
  return {left[0].coefficient, right[0].coefficient};
}

/// The call's shape, with its -1 worked out.
Syms resolveShape(Invocation &call, const Type &type) {
  Emitter &emitter = call.emitter;
  const Syms written = call.integers("shape");
  if (written.empty() || written.size() > MaxRank)
    emitter.fail(ErrorCode::InvalidValue, "'shape' of '", emitter.operation, "' has length ", written.size(),
                 ", but tensors have rank 1 to ", MaxRank);
  if (llvm::count(written, -1) > 1)
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, "' can work out only one size, but got ",
                 written);
  Syms shape = written;
  Sym *open = llvm::find(shape, -1);
  if (open != shape.end())
    *open = 1;
  const Sym total = product(type.shape);
  for (Sym &size : shape) {
    // A factor of the number of elements has not wrapped.
    if (size.isWrapped() && divideExactly(total, size.lhs()))
      size = size.lhs();
    size = checkedSize(emitter, size);
  }
  if (open != shape.end()) {
    const auto [whole, rest] = cancelled(total, product(shape));
    const std::optional<Sym> exact = divideExactly(whole, rest);
    if (!exact)
      emitter.require(lessThan(0, rest), ErrorCode::InvalidValue, "'", emitter.operation,
                      "' cannot work out the -1 in ", written, ", as another size is 0");
    *open = exact ? *exact : floorDiv(whole, rest);
  }
  // Sizes that agree only for an empty tensor are a mistake.
  const auto [before, after] = cancelled(total, product(shape));
  emitter.require(equalTo(before, after), ErrorCode::InvalidValue, "cannot reshape ", type.shape,
                  ", which has ", total, " elements, to ", written);
  return shape;
}

Object reshapeCall(Invocation &call) {
  Value *x = call.tensor("x");
  call.flag("inplace");
  x = reshape(call.emitter, x, resolveShape(call, x->type));
  Syms valid = x->type.valid;
  call.narrowToValidShape(x->type, valid);
  return corner(call.emitter, x, x->type.shape, valid);
}

Object alias(Invocation &call) {
  Value *buffer = call["buf"].buffer();
  if (!buffer)
    call.emitter.fail(ErrorCode::WriteToValue, "'alias' needs a buffer, but got ", call["buf"].describe(),
                      Fix{"give a parameter or a result of tensor(shape, dtype); a value has `reshape`"});
  return call.emitter.declareAlias(buffer, resolveShape(call, buffer->type));
}

} // namespace

Value *reshape(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> shape) {
  const Type &from = x->type;
  if (shape == llvm::ArrayRef(from.shape))
    return x;
  Type to = Type::whole(from.dtype, shape);
  if (from.valid == from.shape || llvm::is_contained(from.shape, 0))
    return reshaped(emitter, x, std::move(to));

  // Within a smallest group, a region is a box in both shapes only if it is a prefix of the elements.
  Sym isBox = 1;
  for (const Group &group : groupAxes(from.shape, shape)) {
    const Syms sizes = pick(from.shape, group.from), valid = pick(from.valid, group.from);
    if (valid == sizes)
      continue;
    const Sym count = product(valid);
    const Syms newSizes = pick(shape, group.to);
    Syms box = boxAround(count, newSizes);
    // When another group has no elements, this one's two sizes may differ.
    if (!box.empty() && product(sizes) != product(newSizes))
      box[0] = min(box[0], newSizes[0]);
    for (auto [axis, extent] : llvm::zip(group.to, box))
      to.valid[axis] = extent;
    if (box.empty())
      to.valid[0] = to.valid[0] * count;
    else
      isBox = logicalAnd(isBox, logicalAnd(isPrefix(sizes, valid), equalTo(product(box), count)));
  }
  carryEmptiness(from, to);
  emitter.require(logicalOr(isBox, anyEmpty(from.valid)), ErrorCode::ValidShapeLost, "the valid region ",
                  from.valid, " of ", from.shape, " is no box in the shape ", shape,
                  Fix{"make the whole shape valid first, with fillpad(x, value)"});
  return reshaped(emitter, x, std::move(to));
}

void addReshape(Library &library) {
  library.add("reshape(x, shape, *, valid_shape=, inplace=)", reshapeCall);
  library.add("alias(buf, shape)", alias);
}

} // namespace ptoc::frontend
