// `argsort` in terms of the target's `sort`.

#include "Passes/Tensor/ExpandSort.h"

#include "Passes/Rewriting.h"
#include "Passes/Tensor/Expand.h"

#include "llvm/ADT/Sequence.h"

namespace ptoc {
namespace {

using enum OpKind;

/// An f32 holds each whole number up to this.
constexpr int64_t LargestExactInteger = 1 << 24;

int lastAxisOf(const Value *x) { return x->type.rank() - 1; }
Sym lengthOf(const Value *x) { return x->type.valid.back(); }

Value *swappedWithLast(const Builder &b, Value *x, int axis) {
  llvm::SmallVector<int> order = llvm::to_vector(llvm::seq(x->type.rank()));
  std::swap(order[axis], order.back());
  return axis == lastAxisOf(x) ? x : b.permute(x, order);
}

/// The type of `x`, with `sizes` in place of its last axis.
Type withLastAxes(const Value *x, llvm::ArrayRef<Sym> sizes) {
  Syms shape(llvm::ArrayRef(x->type.valid).drop_back());
  shape.append(sizes.begin(), sizes.end());
  return Type::whole(x->type.dtype, shape);
}

// From here on, tensors are wholly valid, and their lines lie along the last axis.

Value *withScalar(const Builder &b, OpKind kind, Value *x, Sym scalar) {
  return b.elementwise(kind, {x, b.splat(scalar, x->type.dtype, x->type.rank())});
}

Value *gathered(const Builder &b, Value *x, Value *positions) {
  return b.value(Gather, {x, positions}, positions->type.withDType(x->type.dtype),
                 {attr::axis(lastAxisOf(x))});
}

Value *joined(const Builder &b, Value *first, Value *second) {
  return b.value(Concat, {first, second}, withLastAxes(first, lengthOf(first) + lengthOf(second)),
                 {attr::axis(lastAxisOf(first))});
}

/// The first `count` positions in sorted order, for `f32` or `i32` keys.
Value *firstPositions(const Builder &b, Value *keys, bool descending, Sym count) {
  if (isFloat(keys->type.dtype))
    return sortLines(b, keys, lastAxisOf(keys), descending, withLastAxes(keys, count).withDType(DType::I32));
  // An f32 holds half of an i32. The second sort is stable, so it keeps the order of the first among its
  // ties.
  Value *low = b.cast(withScalar(b, And, keys, 0xFFFF), DType::F32);
  Value *byLow = firstPositions(b, low, descending, lengthOf(keys));
  Value *high = b.cast(withScalar(b, ShiftRight, gathered(b, keys, byLow), 16), DType::F32);
  return gathered(b, byLow, firstPositions(b, high, descending, count));
}

/// Finds a few of many keys without sorting them all. Cut a line into groups, and rank those by their best
/// keys: the first `count` groups hold the first `count` keys.
class Selection {
public:
  Selection(Value *keys, bool descending, Sym count)
      : keys(keys), descending(descending), count(count), groupBits(groupBitsFor(lengthOf(keys), count)),
        group(int64_t{1} << groupBits), groups(floorDiv(lengthOf(keys), group)) {}

  /// It must drop most of the keys, and save more than its waves cost.
  Sym pays() const {
    constexpr int64_t MostSelected = 1024, FewestKeys = 1 << 18, LeastSaving = 4;
    if (count.range().high > MostSelected)
      return 0;
    const Sym dropsMost = lessOrEqual((count + 1) * LeastSaving, groups);
    return logicalAnd(logicalAnd(dropsMost, lessOrEqual(groups, LargestExactInteger)),
                      lessOrEqual(FewestKeys, product(keys->type.valid)));
  }

  Sorted build(const Builder &b) const {
    const int last = lastAxisOf(keys);
    Value *grouped =
        b.value(Reshape, {slice(b, keys, last, 0, groups * group)}, withLastAxes(keys, {groups, group}));
    Value *best = b.value(Reshape, {bestOfEach(b, grouped)}, withLastAxes(keys, groups));
    Value *chosen = firstPositions(b, best, descending, count);
    // In their own order, the chosen groups break ties as the whole line does.
    chosen = gathered(b, chosen, firstPositions(b, b.cast(chosen, DType::F32), false, count));

    Value *members = b.value(Gather, {grouped, b.unsqueeze(chosen, last + 1)},
                             withLastAxes(keys, {count, group}), {attr::axis(last)});
    Value *candidates = b.value(Reshape, {members}, withLastAxes(keys, count * group));
    // The keys after the last whole group are always candidates.
    if (const Sym rest = floorMod(lengthOf(keys), group); rest != 0) {
      candidates = joined(b, candidates, slice(b, keys, last, groups * group, rest));
      chosen = joined(b, chosen, b.full(groups, withLastAxes(chosen, Sym(1))));
    }
    Value *places = firstPositions(b, candidates, descending, count);
    Value *starts =
        withScalar(b, Mul, gathered(b, chosen, withScalar(b, ShiftRight, places, groupBits)), group);
    return {b.elementwise(Add, {starts, withScalar(b, And, places, group - 1)}),
            gathered(b, candidates, places)};
  }

private:
  /// The two sorts are shortest when they are equal. A group below 64 keys is not worth a copy of its own.
  static int groupBitsFor(Sym length, Sym count) {
    const int64_t keysForEach = length.range().low / std::max<int64_t>(count.range().high, 1);
    int bits = 6;
    while (bits < 10 && int64_t{2} << 2 * bits < keysForEach)
      ++bits;
    return bits;
  }

  /// NaN is the greatest key, so it is the least of a group only if it is alone there.
  Value *bestOfEach(const Builder &b, Value *grouped) const {
    const int axis = lastAxisOf(grouped);
    if (descending || !isFloat(grouped->type.dtype))
      return b.reduce(descending ? Reduction::Max : Reduction::Min, grouped, axis);
    const auto splat = [&](float value) { return b.splat(Sym::ofFloat(value), DType::F32, axis + 1); };
    Value *isNumber = b.elementwise(Eq, {grouped, grouped});
    Value *least = b.reduce(Reduction::Min, b.elementwise(Where, {isNumber, grouped, splat(INFINITY)}), axis);
    Value *hasNumber = b.reduce(Reduction::Max, b.cast(isNumber, DType::F32), axis);
    return b.elementwise(Where, {b.elementwise(Eq, {hasNumber, splat(1)}), least, splat(NAN)});
  }

  Value *keys;
  bool descending;
  Sym count;
  int groupBits;
  int64_t group;
  Sym groups;
};

Sorted selectedOrSorted(const Builder &b, Value *keys, bool descending, Sym count) {
  const Selection selection(keys, descending, count);
  const Sym pays = selection.pays();
  if (pays.isConstant())
    return pays == 1 ? selection.build(b) : Sorted{firstPositions(b, keys, descending, count)};
  const Syms shape = withLastAxes(keys, count).shape, origin(shape.size(), 0);
  Value *positions = b.alloc(DType::I32, shape), *firstKeys = b.alloc(keys->type.dtype, shape);
  const auto keep = [&](const Builder &arm, Sorted sorted) {
    arm.write(sorted.positions, positions, origin, shape);
    arm.write(sorted.keys, firstKeys, origin, shape);
  };
  Op *choice = b.branch(pays);
  const Builder few = b.into(choice->regions[0]), many = b.into(choice->regions[1]);
  keep(few, selection.build(few));
  Value *order = firstPositions(many, keys, descending, count);
  keep(many, {order, gathered(many, keys, order)});
  return {b.read(positions), b.read(firstKeys)};
}

/// For `i32` keys from 0 to `bound`, which take one sort if `f32` holds them all.
Value *sortBounded(const Builder &b, Value *keys, bool descending, Sym count, Sym bound) {
  const Syms shape = withLastAxes(keys, count).shape, origin(shape.size(), 0);
  Value *positions = b.alloc(DType::I32, shape);
  const auto sort = [&](const Builder &arm, DType dtype) {
    arm.write(firstPositions(arm, arm.cast(keys, dtype), descending, count), positions, origin, shape);
  };
  buildEither(
      b, lessOrEqual(bound, LargestExactInteger), [&](const Builder &arm) { sort(arm, DType::F32); },
      [&](const Builder &arm) { sort(arm, DType::I32); });
  return b.read(positions);
}

bool isWidenedFromNarrowType(const Value *x) {
  return x->definer->kind == Cast && sizeOf(x->definer->operands[0]->type.dtype) <= 2 &&
         !isFloat(x->definer->operands[0]->type.dtype);
}

} // namespace

Value *sortLines(const Builder &builder, Value *x, int axis, bool descending, const Type &result) {
  Value *keys = swappedWithLast(builder, x, axis);
  const Syms shape = withLastAxes(keys, SortPitch * lengthOf(keys)).shape;
  Value *lines = builder.alloc(x->type.dtype, shape);
  const Syms origin(shape.size(), 0);
  builder.write(keys, lines, origin, keys->type.valid);
  builder.op(Sort, {lines},
             {attr::offset(0), attr::lines(product(llvm::ArrayRef(shape).drop_back())),
              attr::length(lengthOf(keys)), attr::count(result.valid[axis]), attr::descending(descending),
              attr::dtype(x->type.dtype)});
  Value *positions = builder.value(Bitcast, {builder.read(lines)}, Type::whole(DType::I32, shape));
  return builder.value(View, {swappedWithLast(builder, positions, axis)}, result, {attr::offsets(origin)});
}

Sorted argsortOnSortUnit(const Builder &builder, const Op &op, std::optional<Sym> bound) {
  Value *x = op.operands[0];
  const int axis = AxisOp(op).axis();
  const Sym count = op.result->type.valid[axis];
  // Selecting one key at a time beats one sort up to the first of these counts, and two up to the second.
  const bool takesOneSort = isFloat(x->type.dtype) || isWidenedFromNarrowType(x);
  if (x->type.dtype == DType::I64 || count.range().high <= (takesOneSort ? 1 : 4))
    return {};
  Value *keys = swappedWithLast(builder, takesOneSort ? builder.cast(x, DType::F32) : x, axis);
  keys = builder.corner(keys, Type::whole(keys->type.dtype, keys->type.valid));
  const bool descending = ArgsortOp(op).descending();
  Sorted sorted = bound && !takesOneSort ? Sorted{sortBounded(builder, keys, descending, count, *bound)}
                                         : selectedOrSorted(builder, keys, descending, count);
  for (Value **part : {&sorted.positions, &sorted.keys})
    if (*part)
      *part = builder.corner(swappedWithLast(builder, *part, axis),
                             op.result->type.withDType((*part)->type.dtype));
  return sorted;
}

} // namespace ptoc
