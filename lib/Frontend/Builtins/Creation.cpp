#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

#include <cmath>

namespace ptoc::frontend {
namespace {

Object newBuffer(Invocation &call) {
  const Syms shape = call.shape("shape");
  const DType dtype = call.dtype("dtype");
  return call.emitter.declareBuffer(dtype, shape, call.has("name") ? call.text("name") : "");
}

Object full(Invocation &call, const Object &value) {
  const Syms shape = call.shape("shape");
  Type type = Type::whole(call.dtype("dtype"), shape);
  call.narrowToValidShape(type, type.valid);
  return filled(call.emitter, value, std::move(type));
}

Sym countOfFloats(Invocation &call, const Object &start, const Object &stop, const Object &step) {
  for (const Object *bound : {&start, &stop, &step})
    if (!bound->constantNumber())
      call.emitter.fail(ErrorCode::NotConstant, "'arange' with a float needs constants, but got ",
                        bound->describe(),
                        Fix{"scale a range of integers: arange(n, dtype=f32) * step + start"});
  const double count = std::ceil((*stop.constantNumber() - *start.constantNumber()) / *step.constantNumber());
  if (!(count < 0x1p62))
    call.emitter.fail(ErrorCode::InvalidValue, "'arange' would have ", spell(count), " elements");
  return static_cast<int64_t>(std::max(count, 0.0));
}

Value *arangeOfFloats(Invocation &call, const Object &start, const Object &stop, const Object &step,
                      DType dtype) {
  Emitter &emitter = call.emitter;
  for (const Object *bound : {&start, &stop, &step})
    if (!isFloat(dtype) && bound->isFloat())
      emitter.fail(ErrorCode::InvalidType, "'arange' cannot use ", bound->describe(), " with ", dtype,
                   " elements", Fix{"add dtype=f32"});
  const Sym count = countOfFloats(call, start, stop, step);
  if (count != 0)
    for (int64_t position : {int64_t{0}, *count.constant() - 1})
      elementOf(emitter, *start.constantNumber() + *step.constantNumber() * static_cast<double>(position),
                dtype);
  const DType counter = fitsIn(count, DType::I32) == 1 ? DType::I32 : DType::I64;
  Value *positions =
      emitter.value(OpKind::Iota, {}, Type::whole(counter, count), {attr::axis(0), attr::start(0)});
  Value *scaled = elementwise(emitter, OpKind::Mul, {emitter.build().cast(positions, DType::F32), step});
  return elementwise(emitter, OpKind::Add, {scaled, start});
}

/// Floats are converted from integers of the type `counter`, so they must fit both.
void requireEndsFit(Emitter &emitter, Sym count, Sym first, Sym last, DType dtype, DType counter) {
  const DType limiting =
      !isFloat(dtype) || largestFinite(dtype) < static_cast<double>(highestInteger(counter)) ? dtype
                                                                                             : counter;
  const int64_t highest =
      isFloat(limiting) ? static_cast<int64_t>(largestFinite(dtype)) : highestInteger(limiting);
  const int64_t lowest = isFloat(limiting) ? -highest : lowestInteger(limiting);
  const Sym fits = logicalAnd(isWithin(first, lowest, highest), isWithin(last, lowest, highest));
  emitter.require(logicalOr(fits, lessThan(count, 1)), ErrorCode::InvalidValue, "'arange' runs from ", first,
                  " to ", last, ", but ", limiting, " holds ", lowest, " to ", highest,
                  Fix{isFloat(dtype) ? "use cast(arange(..., dtype=i64), f32)" : "use dtype=i64"});
}

Value *arangeOfIntegers(Emitter &emitter, Sym start, Sym stop, Sym step, DType dtype) {
  const Sym span = *scalarBinary(emitter, OpKind::Sub, stop, start).integer();
  const Sym count = max(provablyPositive(step) ? ceilDiv(span, step) : -floorDiv(-span, step), 0);
  const Sym last = start + (count - 1) * step;
  const auto exceedsI32 = [](Sym value) { return fitsIn(value, DType::I32) == 0; };
  const bool isWide = dtype == DType::I64 || exceedsI32(start) || exceedsI32(last) || exceedsI32(step);
  requireEndsFit(emitter, count, start, last, dtype, isWide ? DType::I64 : DType::I32);
  const Type type = Type::whole(isWide ? DType::I64 : DType::I32, count);
  Value *positions =
      emitter.value(OpKind::Iota, {}, type, {attr::axis(0), attr::start(step == 1 ? start : 0)});
  if (step == 1)
    return positions;
  return elementwise(emitter, OpKind::Add, {elementwise(emitter, OpKind::Mul, {positions, step}), start});
}

Object arange(Invocation &call) {
  Emitter &emitter = call.emitter;
  const auto [start, stop, step] = call.bounds();
  const DType dtype = call.has("dtype") ? call.dtype("dtype") : DType::I32;
  if (dtype == DType::Bool)
    emitter.fail(ErrorCode::InvalidType, "'arange' needs integer or float elements, but got bool");
  emitter.require(truthOf(emitter, step).value, ErrorCode::InvalidValue, "the step of 'arange' is 0");
  Value *values = start.isFloat() || stop.isFloat() || step.isFloat()
                      ? arangeOfFloats(call, start, stop, step, dtype)
                      : arangeOfIntegers(emitter, *start.integer(), *stop.integer(), *step.integer(), dtype);
  return emitter.build().cast(values, dtype);
}

} // namespace

void addCreation(Library &library) {
  library.add("tensor(shape, dtype, name=)", newBuffer);
  library.add("full(shape, value, dtype, *, valid_shape=)",
              [](Invocation &call) { return full(call, call["value"]); });
  library.add("zeros(shape, dtype, *, valid_shape=)", [](Invocation &call) { return full(call, Sym(0)); });
  library.add("ones(shape, dtype, *, valid_shape=)", [](Invocation &call) { return full(call, Sym(1)); });
  library.add("arange(start=, stop=, step=, dtype=)", arange);
  library.add("clone(x)", [](Invocation &call) { return call.tensor("x"); });
}

} // namespace ptoc::frontend
