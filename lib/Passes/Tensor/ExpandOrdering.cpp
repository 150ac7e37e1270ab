// Positions of extremes and sorting, as reductions and gathers that every target vectorises.

#include "Passes/Tensor/Expand.h"

namespace ptoc {
namespace {

using enum OpKind;

/// Orders the elements of a tensor along one axis by value, then by position.
class Ordering {
public:
  Ordering(const Op &op, bool descending)
      : input(op.operands[0]), type(input->type), axis(AxisOp(op).axis()), length(type.valid[axis]),
        descending(descending),
        // Vector units compare and reduce floats far better than integers.
        positionType(length.range().high <= LongestWithFloatPositions ? DType::F32 : DType::I32),
        latePlaces(positionType == DType::F32 ? LongestWithFloatPositions : int64_t{1} << 30) {}

  Value *positionOfBest(const Builder &b) const {
    Value *isBest = b.elementwise(Eq, {input, b.reduce(bestKind(), input, axis)});
    if (isFloat(type.dtype))
      isBest = b.elementwise(Or, {isBest, b.elementwise(Ne, {input, input})});
    Value *position = firstWhere(b, isBest, positions(b));
    if (!provablyPositive(length))
      position = b.elementwise(
          Where, {b.elementwise(Eq, {position, nowhere(b)}), splat(b, 0, positionType), position});
    return b.cast(position, DType::I32);
  }

  /// Finds the first few one by one: each is the best of those that follow the last.
  Value *select(const Builder &b, const Type &result) const {
    Type column = type;
    column.shape[axis] = column.valid[axis] = 1;
    Value *lastKey = bufferHolding(
        b, splat(b, identityOf(descending ? Reduction::Min : Reduction::Max, type.dtype), type.dtype),
        column);
    Value *lastPosition = bufferHolding(b, splat(b, -1, positionType), column);
    Value *chosen = b.alloc(DType::I32, result.shape);
    const auto selectNext = [&](const Builder &round, Sym rank) {
      Value *keys = keysWithoutNan(round), *own = places(round);
      Value *remains =
          precedes(round, readAs(round, lastKey, column), readAs(round, lastPosition, column), keys, own);
      Value *worst = splat(round, identityOf(bestKind(), type.dtype), type.dtype);
      Value *key = round.reduce(bestKind(), round.elementwise(Where, {remains, keys, worst}), axis);
      Value *position =
          firstWhere(round, round.elementwise(And, {remains, round.elementwise(Eq, {keys, key})}), own);
      Syms offset(type.rank(), 0);
      round.write(key, lastKey, offset, column.valid);
      round.write(position, lastPosition, offset, column.valid);
      offset[axis] = rank;
      round.write(round.cast(position, DType::I32), chosen, offset, column.valid);
    };
    constexpr int64_t MostUnrolled = 8;
    if (const std::optional<int64_t> count = result.shape[axis].constant(); count && *count <= MostUnrolled) {
      for (int64_t rank = 0; rank < *count; ++rank)
        selectNext(b, rank);
    } else {
      Op *rounds = b.loop("rank", 0, result.valid[axis]);
      selectNext(b.into(rounds->body()), *rounds->variable);
    }
    return positionsOf(b, readAs(b, chosen, result));
  }

  /// A bitonic network whose comparators all point one way, so that any length needs no padding.
  Value *sort(const Builder &b, const Type &result) const {
    Value *keyBuffer = bufferHolding(b, keysWithoutNan(b), type);
    Value *originBuffer = bufferHolding(b, places(b), type);
    Op *stages = b.loop("stage", 0, apply(ScalarOp::BitWidth, length - 1));
    Op *steps = b.into(stages->body()).loop("step", 0, *stages->variable + 1);
    const Builder step = b.into(steps->body());

    const Sym distance = apply(ScalarOp::ShiftLeft, 1, *stages->variable - *steps->variable);
    const Sym flippedBits = distance + equalTo(*steps->variable, 0) * (distance - 1);
    Value *own = step.iota(DType::I32, type.rank(), axis, type.shape[axis], length);
    Value *partner = step.elementwise(Xor, {own, splat(step, flippedBits, DType::I32)});
    partner = step.elementwise(
        Where, {step.elementwise(Lt, {partner, splat(step, length, DType::I32)}), partner, own});
    const auto ofPartner = [&](Value *x) {
      return step.value(Gather, {x, partner}, x->type, {attr::axis(axis)});
    };

    Value *keys = readAs(step, keyBuffer, type), *origins = readAs(step, originBuffer, type);
    Value *otherKeys = ofPartner(keys), *otherOrigins = ofPartner(origins);
    Value *keeps = step.elementwise(
        Xor, {precedes(step, otherKeys, otherOrigins, keys, origins), step.elementwise(Lt, {own, partner})});
    Value *newKeys = step.elementwise(Where, {keeps, keys, otherKeys});
    Value *newOrigins = step.elementwise(Where, {keeps, origins, otherOrigins});
    step.write(newKeys, keyBuffer, Syms(type.rank(), 0), type.valid);
    step.write(newOrigins, originBuffer, Syms(type.rank(), 0), type.valid);
    return positionsOf(b, readAs(b, originBuffer, result));
  }

private:
  /// An f32 holds each whole number up to twice this.
  static constexpr int64_t LongestWithFloatPositions = 1 << 23;

  Reduction bestKind() const { return descending ? Reduction::Max : Reduction::Min; }
  Value *splat(const Builder &b, Sym value, DType dtype) const { return b.splat(value, dtype, type.rank()); }
  Value *nowhere(const Builder &b) const {
    return splat(b, identityOf(Reduction::Min, positionType), positionType);
  }

  Value *positions(const Builder &b) const {
    return b.cast(b.iota(DType::I32, type.rank(), axis, type.shape[axis], length), positionType);
  }

  Value *firstWhere(const Builder &b, Value *condition, Value *among) const {
    return b.reduce(Reduction::Min, b.elementwise(Where, {condition, among, nowhere(b)}), axis);
  }

  /// What decides between equal keys: the position, plus `latePlaces` for those that must come last. That
  /// puts NaN above infinity, whose key it shares.
  Value *places(const Builder &b) const {
    if (!isFloat(type.dtype))
      return positions(b);
    Value *late = splat(b, latePlaces, positionType), *early = splat(b, 0, positionType);
    Value *isNumber = b.elementwise(Eq, {input, input});
    Value *delay = b.elementwise(Where, {isNumber, descending ? late : early, descending ? early : late});
    return b.elementwise(Add, {delay, positions(b)});
  }

  Value *positionsOf(const Builder &b, Value *chosen) const {
    Value *whole = b.cast(chosen, DType::I32);
    return isFloat(type.dtype) ? b.elementwise(And, {whole, splat(b, latePlaces - 1, DType::I32)}) : whole;
  }

  /// NaN counts as infinity, which keeps the order total.
  Value *keysWithoutNan(const Builder &b) const {
    if (!isFloat(type.dtype))
      return input;
    return b.elementwise(
        Where, {b.elementwise(Eq, {input, input}), input, splat(b, Sym::ofFloat(INFINITY), type.dtype)});
  }

  Value *precedes(const Builder &b, Value *key, Value *position, Value *otherKey,
                  Value *otherPosition) const {
    Value *better = descending ? b.elementwise(Lt, {otherKey, key}) : b.elementwise(Lt, {key, otherKey});
    Value *tied = b.elementwise(Eq, {key, otherKey});
    return b.elementwise(Or,
                         {better, b.elementwise(And, {tied, b.elementwise(Lt, {position, otherPosition})})});
  }

  Value *input;
  const Type &type;
  int axis;
  Sym length;
  bool descending;
  DType positionType;
  int64_t latePlaces; ///< A power of two that is above every position of a float sort.
};

} // namespace

Value *expandArgReduce(const Builder &builder, const Op &op) {
  return Ordering(op, ReductionOp(op).reduction() == Reduction::Max).positionOfBest(builder);
}

Value *expandArgsort(const Builder &builder, const Op &op, bool hasSort) {
  const Ordering ordering(op, ArgsortOp(op).descending());
  const Type &result = op.result->type;
  const bool canSort = hasSort && op.operands[0]->type.dtype != DType::I64;
  const int64_t mostSelected = canSort ? 3 : 128;
  if (result.valid[AxisOp(op).axis()].range().high <= mostSelected)
    return ordering.select(builder, result);
  return canSort ? sortLines(builder, op.operands[0], AxisOp(op).axis(), ArgsortOp(op).descending(), result)
                 : ordering.sort(builder, result);
}

} // namespace ptoc
