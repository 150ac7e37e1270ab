#include "Frontend/Semantics/Shapes.h"

#include "Support/Elements.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

float roundedTo(DType dtype, float value) {
  std::byte element[sizeof value];
  storeFloat(element, dtype, value);
  return loadFloat(element, dtype);
}

/// The nearest f32, or its neighbour if going through the nearest would round to the wrong `dtype` value.
float singleFor(DType dtype, double value) {
  const auto nearest = static_cast<float>(value);
  if (dtype == DType::F32 || nearest == value || !std::isfinite(nearest) || floatToWord(nearest) % 2)
    return nearest;
  const float odd = std::nextafter(nearest, value > nearest ? HUGE_VALF : -HUGE_VALF);
  return roundedTo(dtype, odd) == roundedTo(dtype, nearest) ? nearest : odd;
}

Sym floatElementOf(Emitter &emitter, const Object &scalar, DType dtype) {
  const std::optional<double> number = scalar.constantNumber();
  if (!number)
    return scalar.runTimeFloat();
  const float single = singleFor(dtype, *number);
  // A type without NaN has no way to show that it overflowed.
  const bool overflows = hasNan(dtype) ? std::isfinite(*number) && !std::isfinite(roundedTo(dtype, single))
                                       : !(std::abs(*number) <= largestFinite(dtype));
  if (overflows)
    emitter.fail(ErrorCode::InvalidValue, scalar.describe(), " does not fit in ", dtype,
                 Fix{hasInfinity(dtype) ? "use a smaller number or inf, or cast the tensor to a wider type"
                                        : "use a number in its range, or a wider type"});
  return Sym::ofFloat(single);
}

/// What to do about tensors of two types.
std::string commonTypeAdvice(DType a, DType b) {
  if (holdsAllOf(a, b) || holdsAllOf(b, a))
    return holdsAllOf(a, b) ? castAdvice(b, a) : castAdvice(a, b);
  if (isFloat(a) || isFloat(b)) {
    if (a == DType::F32 || b == DType::F32)
      return castAdvice(a == DType::F32 ? b : a, DType::F32);
    return "nothing is converted by itself: use cast(x, f32) on both";
  }
  const DType *common = llvm::find_if(
      AllDTypes, [&](DType each) { return isInteger(each) && holdsAllOf(each, a) && holdsAllOf(each, b); });
  return "nothing is converted by itself: use cast(x, " + std::string(nameOf(*common)) + ") on both";
}

} // namespace

Sym anyEmpty(llvm::ArrayRef<Sym> extents) {
  Sym isEmpty = 0;
  for (Sym extent : extents)
    isEmpty = logicalOr(isEmpty, lessThan(extent, 1));
  return isEmpty;
}

Sym checkedSize(Emitter &emitter, Sym size) {
  emitter.require(lessOrEqual(0, size), ErrorCode::InvalidValue, "'", emitter.operation,
                  "' got the negative size ", size);
  // What the check will refuse must still make a well-formed type.
  return provablyPositive(-size) ? 0 : size;
}

Syms stretchedValid(const Type &type, llvm::ArrayRef<Sym> shape) {
  Syms extents;
  for (auto [size, own, valid] : llvm::zip(shape, type.shape, type.valid))
    extents.push_back(own == 1 ? size * valid : valid);
  return extents;
}

Value *corner(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> shape, llvm::ArrayRef<Sym> valid) {
  Type type{x->type.dtype, Syms(shape), Syms(valid)};
  if (type == x->type)
    return x;
  return emitter.value(OpKind::View, {x}, std::move(type), {attr::offsets(Syms(shape.size(), 0))});
}

Value *resized(Emitter &emitter, Value *x, int axis, Sym size) {
  Type type = x->type;
  const Sym own = std::exchange(type.shape[axis], size);
  if (own == size)
    return x;
  type.valid[axis] = type.valid[axis] == own ? size : min(type.valid[axis], size);
  // Sizes that are known to differ get here only behind a check that fails.
  if (equalTo(own, size) == 0)
    type.valid[axis] = 0;
  return corner(emitter, x, type.shape, type.valid);
}

Value *reshaped(Emitter &emitter, Value *x, Type type) {
  return type == x->type ? x : emitter.value(OpKind::Reshape, {x}, std::move(type));
}

Value *withRank(Emitter &emitter, Value *x, int rank) {
  Type type = x->type;
  for (Syms *sizes : {&type.shape, &type.valid})
    sizes->insert(sizes->begin(), rank - x->type.rank(), 1);
  return reshaped(emitter, x, std::move(type));
}

Value *withAxis(Emitter &emitter, Value *x, int axis) {
  Type type = x->type;
  for (Syms *sizes : {&type.shape, &type.valid})
    sizes->insert(sizes->begin() + axis, 1);
  return reshaped(emitter, x, std::move(type));
}

Value *withoutAxes(Emitter &emitter, Value *x, llvm::ArrayRef<int> axes) {
  Type type{x->type.dtype};
  Sym isPresent = 1;
  for (int axis = 0; axis < x->type.rank(); ++axis) {
    if (llvm::is_contained(axes, axis)) {
      isPresent = min(isPresent, x->type.valid[axis]);
    } else {
      type.shape.push_back(x->type.shape[axis]);
      type.valid.push_back(x->type.valid[axis] * std::exchange(isPresent, 1));
    }
  }
  if (type.shape.empty())
    type.shape = type.valid = {1};
  type.valid.back() = type.valid.back() * isPresent;
  return reshaped(emitter, x, std::move(type));
}

void broadcastTogether(Emitter &emitter, llvm::MutableArrayRef<Value *> tensors, int ownAxes) {
  const llvm::SmallVector<Value *, 3> written(tensors);
  int rank = 0;
  for (const Value *x : tensors)
    rank = std::max(rank, x->type.rank());
  for (Value *&x : tensors)
    x = withRank(emitter, x, rank);

  for (int axis = 0; axis < rank - ownAxes; ++axis) {
    const auto sizeOf = [&](size_t i) { return tensors[i]->type.shape[axis]; };
    // The first size that is not stretched, unless a later one is a constant.
    size_t leader = 0;
    for (size_t i = 1; i < tensors.size(); ++i)
      if (sizeOf(leader) == 1 || (sizeOf(i) != 1 && sizeOf(i).isConstant() && !sizeOf(leader).isConstant()))
        leader = i;
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (sizeOf(i) == 1 || sizeOf(i) == sizeOf(leader))
        continue;
      const auto [left, right] = std::minmax(i, leader);
      emitter.require(equalTo(sizeOf(i), sizeOf(leader)), ErrorCode::InvalidValue, "'", emitter.operation,
                      "' cannot broadcast ", written[left]->type.shape, " with ", written[right]->type.shape,
                      ": sizes ", sizeOf(left), " and ", sizeOf(right), " differ",
                      Fix{"shapes are matched from the last axis, and only a constant size of 1 stretches"});
      tensors[i] = resized(emitter, tensors[i], axis, sizeOf(leader));
    }
  }
}

Value *broadcastable(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> shape) {
  const Syms written = x->type.shape;
  const auto fit = [&](int axis, Sym size) {
    const Sym own = x->type.shape[axis];
    if (own == 1)
      return;
    emitter.require(equalTo(own, size), ErrorCode::InvalidValue, "a tensor of shape ", written,
                    " does not broadcast to ", shape, ": sizes ", own, " and ", size, " differ");
    x = resized(emitter, x, axis, size);
  };
  llvm::SmallVector<int> surplus;
  for (int axis = 0; axis < std::ssize(written) - std::ssize(shape); ++axis) {
    fit(axis, 1);
    surplus.push_back(axis);
  }
  x = withRank(emitter, withoutAxes(emitter, x, surplus), shape.size());
  for (auto [axis, size] : llvm::enumerate(shape))
    fit(axis, size);
  return x;
}

void requireSameDType(Emitter &emitter, const Value *a, const Value *b) {
  const DType first = a->type.dtype, second = b->type.dtype;
  if (first == second)
    return;
  emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs one element type, but got ", a->type,
               " and ", b->type,
               Fix{a->type.isBuffer() ? castAdvice(second, first) : commonTypeAdvice(first, second)});
}

std::string castAdvice(DType from, DType to) {
  const std::string advice = "nothing is converted by itself: use cast(x, " + std::string(nameOf(to)) + ")";
  if (holdsAllOf(to, from))
    return advice;
  return advice + (isFloat(to)         ? ", which rounds"
                   : to == DType::Bool ? ", which keeps only whether a value is 0"
                   : isFloat(from)     ? ", which drops fractions and wraps what does not fit"
                                       : ", which wraps what does not fit");
}

Sym isWithin(Sym value, int64_t lowest, int64_t highest) {
  const Range range = value.limits();
  return logicalAnd(range.low >= lowest   ? 1
                    : range.high < lowest ? 0
                                          : lessOrEqual(lowest, value),
                    range.high <= highest ? 1
                    : range.low > highest ? 0
                                          : lessOrEqual(value, highest));
}

void requirePositionsFit(Emitter &emitter, Sym length, int bits) {
  const int64_t most = int64_t{1} << bits;
  emitter.require(isWithin(length, INT64_MIN, most), ErrorCode::InvalidValue, "'", emitter.operation,
                  "' needs ", length, " positions, but its i32 indices allow only ", most);
}

Sym elementOf(Emitter &emitter, const Object &scalar, DType dtype) {
  if (!scalar.isScalar())
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs a number, but got ",
                 scalar.describe());
  if (isFloat(dtype))
    return floatElementOf(emitter, scalar, dtype);
  if (scalar.isFloat())
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' cannot use ", scalar.describe(), " with ",
                 dtype, " elements", Fix{"use an integer, or convert the tensor with cast(x, f32)"});
  const Sym value = *scalar.integer();
  const int64_t lowest = lowestInteger(dtype), highest = highestInteger(dtype);
  if (value.constant() && (value.constant() < lowest || value.constant() > highest))
    emitter.fail(ErrorCode::InvalidValue, scalar.describe(), " does not fit in ", dtype, ", which holds ",
                 lowest, " to ", highest);
  if (dtype == DType::Bool)
    return logicalNot(equalTo(value, 0));
  emitter.require(fitsIn(value, dtype), ErrorCode::InvalidValue, "the integer ", value, " does not fit in ",
                  dtype, ", which holds ", lowest, " to ", highest);
  return value;
}

Value *filled(Emitter &emitter, const Object &scalar, Type type) {
  const Sym value = elementOf(emitter, scalar, type.dtype);
  return emitter.value(OpKind::Full, {}, std::move(type), {attr::value(value)});
}

Value *splat(Emitter &emitter, const Object &scalar, DType dtype, int rank) {
  return filled(emitter, scalar, Type::whole(dtype, Syms(rank, 1)));
}

} // namespace ptoc::frontend
