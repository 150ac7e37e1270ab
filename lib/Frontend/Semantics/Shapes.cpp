#include "Frontend/Semantics/Shapes.h"

#include "Support/Half.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

float roundedTo(DType dtype, float value) {
  return dtype == DType::F16    ? f16ToFloat(floatToF16(value))
         : dtype == DType::BF16 ? bf16ToFloat(floatToBf16(value))
                                : value;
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
  if (std::isfinite(*number) && !std::isfinite(roundedTo(dtype, single)))
    emitter.fail(ErrorCode::InvalidValue, scalar.describe(), " does not fit in ", dtype,
                 Fix{"use a smaller number or inf, or cast the tensor to a wider type"});
  return Sym::ofFloat(single);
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
  return emitter.value(OpKind::View, {x}, std::move(type), {{"offset", Syms(shape.size(), 0)}});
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
  const bool firstIsWider =
      std::pair(isFloat(first), sizeOf(first)) >= std::pair(isFloat(second), sizeOf(second));
  const DType suggested = a->type.isBuffer() || firstIsWider ? first : second;
  emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs one element type, but got ", a->type,
               " and ", b->type,
               Fix{"nothing is converted by itself: use cast(x, " + std::string(nameOf(suggested)) + ")"});
}

Sym elementOf(Emitter &emitter, const Object &scalar, DType dtype) {
  if (!scalar.isScalar())
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' needs a number, but got ",
                 scalar.describe());
  if (isFloat(dtype))
    return floatElementOf(emitter, scalar, dtype);
  if (scalar.isFloat())
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation, "' cannot use ", scalar.describe(), " with ",
                 dtype, " elements", Fix{"use an integer, or cast the tensor to a float type"});
  const Sym value = *scalar.integer();
  const int64_t lowest = lowestInteger(dtype), highest = highestInteger(dtype);
  if (value.constant() && (value.constant() < lowest || value.constant() > highest))
    emitter.fail(ErrorCode::InvalidValue, scalar.describe(), " does not fit in ", dtype, ", which holds ",
                 lowest, " to ", highest);
  return dtype == DType::Bool ? logicalNot(equalTo(value, 0)) : value;
}

Value *filled(Emitter &emitter, const Object &scalar, Type type) {
  const Sym value = elementOf(emitter, scalar, type.dtype);
  return emitter.value(OpKind::Full, {}, std::move(type), {{"value", value}});
}

Value *splat(Emitter &emitter, const Object &scalar, DType dtype, int rank) {
  return filled(emitter, scalar, Type::whole(dtype, Syms(rank, 1)));
}

} // namespace ptoc::frontend
