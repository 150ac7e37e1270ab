// Reductions, running sums and sorts. They work in f32, i32 or i64, and round once.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

namespace ptoc::frontend {
namespace {

Value *widened(Emitter &emitter, Value *x) { return emitter.build().cast(x, workingType(x->type.dtype)); }

/// For sums and products, whose low bits depend only on those of their terms. So `u32` needs no `i64`.
Value *accumulated(Emitter &emitter, Value *x) {
  return isInteger(x->type.dtype) && bitsOf(x->type.dtype) == 32 ? emitter.build().cast(x, DType::I32)
                                                                 : widened(emitter, x);
}

void requireNumbers(Emitter &emitter, const Value *x) {
  if (x->type.dtype == DType::Bool)
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation,
                 "' needs integer or float elements, but got bool",
                 Fix{"count with cast(x, i32); amax and amin tell whether any or all are true"});
}

/// Gives what `reduce` makes of the call's tensor, which keeps its axis, in the shape asked for.
Object reduction(Invocation &call, llvm::function_ref<Value *(Value *x, int axis)> reduce) {
  Value *x = call.tensor("x");
  const int axis = call.axis("dim", x->type.rank());
  Value *result = reduce(x, axis);
  return call.flag("keepdim") ? result : withoutAxes(call.emitter, result, axis);
}

Object total(Invocation &call, Reduction kind) {
  return reduction(call, [&](Value *x, int axis) {
    requireNumbers(call.emitter, x);
    const Builder builder = call.emitter.build();
    return builder.cast(builder.reduce(kind, accumulated(call.emitter, x), axis), x->type.dtype);
  });
}

Object mean(Invocation &call) {
  return reduction(call, [&](Value *x, int axis) {
    if (!isFloat(x->type.dtype))
      call.emitter.fail(ErrorCode::InvalidType, "'mean' needs float elements, but got ", x->type.dtype,
                        Fix{"use cast(x, f32)"});
    const Builder builder = call.emitter.build();
    Value *sum = builder.reduce(Reduction::Sum, widened(call.emitter, x), axis);
    return builder.cast(elementwise(call.emitter, OpKind::Div, {sum, x->type.valid[axis]}), x->type.dtype);
  });
}

Object extreme(Invocation &call, Reduction kind) {
  return reduction(call, [&](Value *x, int axis) {
    const Builder builder = call.emitter.build();
    const DType dtype = x->type.dtype;
    Value *result = builder.reduce(kind, widened(call.emitter, x), axis);
    // An empty range gives an end of the wide type, which must become that end of the narrow one.
    if (dtype == DType::Bool)
      return elementwise(call.emitter, OpKind::Lt, {Sym(0), result});
    return builder.cast(result, dtype, {}, isInteger(dtype));
  });
}

Object positionOfExtreme(Invocation &call, Reduction kind) {
  return reduction(call, [&](Value *x, int axis) {
    requirePositionsFit(call.emitter, x->type.valid[axis]);
    Type type = x->type.withDType(DType::I32);
    type.shape[axis] = type.valid[axis] = 1;
    return call.emitter.value(OpKind::ArgReduce, {widened(call.emitter, x)}, std::move(type),
                              {attr::reduction(kind), attr::axis(axis)});
  });
}

Object cumsum(Invocation &call) {
  Value *x = call.tensor("x");
  const int axis = call.axis("dim", x->type.rank());
  requireNumbers(call.emitter, x);
  Value *wide = accumulated(call.emitter, x);
  Value *sums = call.emitter.value(OpKind::Cumsum, {wide}, wide->type, {attr::axis(axis)});
  return call.emitter.build().cast(sums, x->type.dtype);
}

int sortedAxis(Invocation &call, const Value *x) {
  return call.has("dim") ? call.axis("dim", x->type.rank()) : x->type.rank() - 1;
}

/// The first `count` positions in sorted order.
Value *sortedPositions(Emitter &emitter, Value *x, int axis, bool descending, Sym count) {
  // Sorting floats takes one bit of each position, to tell NaN from infinity.
  requirePositionsFit(emitter, x->type.valid[axis], precisionOf(DType::I32) - isFloat(x->type.dtype));
  Type type = x->type.withDType(DType::I32);
  type.valid[axis] = min(count, type.valid[axis]);
  type.shape[axis] = count;
  return emitter.value(OpKind::Argsort, {widened(emitter, x)}, std::move(type),
                       {attr::axis(axis), attr::descending(descending)});
}

Object argsort(Invocation &call) {
  Value *x = call.tensor("x");
  const int axis = sortedAxis(call, x);
  return sortedPositions(call.emitter, x, axis, call.flag("descending"), x->type.shape[axis]);
}

Object topk(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  const int axis = sortedAxis(call, x);
  const Sym k = checkedSize(emitter, call.integer("k"));
  Value *positions = sortedPositions(emitter, x, axis, !call.has("largest") || call.flag("largest"), k);
  Value *values = emitter.value(OpKind::Gather, {x, positions}, positions->type.withDType(x->type.dtype),
                                {attr::axis(axis)});
  return emitter.list(std::vector<Object>{values, positions});
}

} // namespace

void addReductions(Library &library) {
  const auto addKind = [&](llvm::StringRef name, Object (*run)(Invocation &, Reduction), Reduction kind) {
    library.add(name, "(x, dim, keepdim=)", [=](Invocation &call) { return run(call, kind); });
  };
  addKind("sum", total, Reduction::Sum);
  addKind("prod", total, Reduction::Prod);
  addKind("amax", extreme, Reduction::Max);
  addKind("amin", extreme, Reduction::Min);
  addKind("argmax", positionOfExtreme, Reduction::Max);
  addKind("argmin", positionOfExtreme, Reduction::Min);
  library.add("mean(x, dim, keepdim=)", mean);
  library.add("cumsum(x, dim)", cumsum);
  library.add("argsort(x, dim=, descending=)", argsort);
  library.add("topk(x, k, dim=, largest=)", topk);
}

} // namespace ptoc::frontend
