#include "Frontend/Builtins/IndexRange.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

using enum OpKind;
using Bound = std::optional<Sym>;

/// The integer in every element of `x`, if its type is sure to hold that.
std::optional<Sym> uniformIn(const Value *x) {
  if (x->definer->kind != Full || !isInteger(x->type.dtype))
    return std::nullopt;
  const Sym value = FullOp(x->definer).value();
  const bool fits = provablyNonNegative(value) && value.range().high <= highestInteger(x->type.dtype);
  return fits ? Bound(value) : std::nullopt;
}

class RangeFinder {
public:
  Bound highestIn(const Value *x) {
    if (!isInteger(x->type.dtype))
      return std::nullopt;
    while (x->definer->has(trait::Layout) && x->definer->kind != Bitcast)
      x = x->definer->operands[0];
    return stepsLeft-- > 0 ? highestFrom(*x->definer) : std::nullopt;
  }

private:
  Bound highestFrom(const Op &op) {
    switch (op.kind) {
    case Full: return uniformIn(op.result);
    case Iota:
      if (!provablyNonNegative(IotaOp(op).start()))
        return std::nullopt;
      return IotaOp(op).start() + op.result->type.valid[AxisOp(op).axis()] - 1;
    case Argsort: return lastPositionIn(op);
    // The position of the extreme of an empty range is 0, and so is an element that a gather skips.
    case ArgReduce: return max(lastPositionIn(op), 0);
    case Gather: {
      const Bound highest = highestIn(op.operands[0]);
      return highest && IndexedOp(op).skip() ? max(*highest, 0) : highest;
    }
    case Concat: return hasNoGaps(op) ? highestAmong(op.operands) : std::nullopt;
    case Where: return highestAmong(llvm::ArrayRef(op.operands).drop_front());
    case Maximum: return highestAmong(op.operands);
    case Cast: {
      const Bound highest = highestIn(op.operands[0]);
      return holdsAllOf(op.result->type.dtype, op.operands[0]->type.dtype) ? highest : ifHeld(op, highest);
    }
    case Add:
    case Mul:
    case Minimum: return highestOfPair(op);
    case FloorDiv:
    case Remainder:
    case ShiftRight:
    case And: return highestWithScalar(op);
    default: return std::nullopt;
    }
  }

  static Sym lastPositionIn(const Op &op) { return op.operands[0]->type.valid[AxisOp(op).axis()] - 1; }

  static bool hasNoGaps(const Op &concat) {
    return llvm::all_of(concat.operands, [axis = AxisOp(concat).axis()](const Value *piece) {
      return piece->type.valid[axis] == piece->type.shape[axis];
    });
  }

  /// A number that the result's type cannot hold would wrap.
  static Bound ifHeld(const Op &op, Bound highest) {
    const int64_t most = std::min<int64_t>(highestInteger(op.result->type.dtype), INT64_MAX - 1);
    return highest && highest->range().high <= most ? highest : std::nullopt;
  }

  Bound highestAmong(llvm::ArrayRef<Value *> values) {
    Bound highest;
    for (const Value *x : values) {
      const Bound own = highestIn(x);
      if (!own)
        return std::nullopt;
      highest = highest ? max(*highest, *own) : *own;
    }
    return highest;
  }

  Bound highestOfPair(const Op &op) {
    const Bound a = highestIn(op.operands[0]), b = highestIn(op.operands[1]);
    if (!a || !b)
      return std::nullopt;
    if (op.kind == Minimum)
      return min(*a, *b);
    if (std::max(a->range().high, b->range().high) > INT32_MAX)
      return std::nullopt;
    return ifHeld(op, op.kind == Add ? *a + *b : *a * *b);
  }

  Bound highestWithScalar(const Op &op) {
    const std::optional<Sym> scalar = uniformIn(op.operands[1]);
    if (!scalar || (op.kind != And && !provablyPositive(*scalar)))
      return std::nullopt;
    const Bound highest = highestIn(op.operands[0]);
    if (op.kind == Remainder || op.kind == And) {
      const Sym most = op.kind == And ? *scalar : *scalar - 1;
      return highest ? min(*highest, most) : most;
    }
    if (!highest || (op.kind == ShiftRight && scalar->constant().value_or(INT64_MAX) > 62))
      return std::nullopt;
    return floorDiv(*highest, op.kind == FloorDiv ? *scalar : Sym(int64_t{1} << *scalar->constant()));
  }

  int stepsLeft = 256; ///< Keeps the search short, and its recursion shallow.
};

} // namespace

std::optional<Sym> highestIndexIn(const Value *index) { return RangeFinder().highestIn(index); }

} // namespace ptoc::frontend
