// Operations that take their positions from a tensor.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/IndexCheck.h"
#include "Frontend/Builtins/IndexedSlices.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

std::string positionsAlong(Emitter &emitter, const Value *x, int axis) {
  return "valid positions on axis " + std::to_string(axis) + " of " + emitter.subject(x);
}

Value *indexOf(Invocation &call, llvm::StringRef name = "index") {
  Value *index = call.tensor(name);
  if (!isInteger(index->type.dtype))
    call.emitter.fail(
        ErrorCode::InvalidType, "'", call.emitter.operation, "' needs integer indices, but got ", index->type,
        Fix{isFloat(index->type.dtype) ? "compute them as integers; cast(index, i32) drops fractions"
                                       : "to select by a mask, use where"});
  return call.emitter.build().cast(index, workingType(index->type.dtype));
}

Value *vectorIndexOf(Invocation &call) {
  Value *index = indexOf(call);
  if (index->type.rank() != 1)
    call.emitter.fail(ErrorCode::InvalidValue, "'", call.emitter.operation,
                      "' needs an index of rank 1, but got ", index->type,
                      Fix{"flatten it with reshape(index, [-1])"});
  return index;
}

/// None also if no index can equal it.
Skip skipOf(Invocation &call, const Value *index) {
  if (!call.has("ignore_index") || fitsIn(call.constant("ignore_index"), index->type.dtype) == 0)
    return std::nullopt;
  return call.constant("ignore_index");
}

/// Narrows `extent` to `source` on every axis but `except`. As in PyTorch, `index` may be the smaller.
void pairWithIndex(Emitter &emitter, const Type &index, const Type &source, int except, Syms &extent) {
  if (index.rank() != source.rank())
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, "' needs one rank, but got the index ",
                 index, " for ", source);
  for (int axis = 0; axis < index.rank(); ++axis) {
    if (axis == except)
      continue;
    emitter.require(lessOrEqual(index.shape[axis], source.shape[axis]), ErrorCode::InvalidValue,
                    "the index of '", emitter.operation, "' has shape ", index.shape, ", which exceeds ",
                    source.shape, " on axis ", axis);
    if (source.valid[axis] != source.shape[axis] || provablyPositive(extent[axis] - source.valid[axis]))
      extent[axis] = min(extent[axis], source.valid[axis]);
  }
}

Object gather(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x"), *index = indexOf(call);
  const int axis = call.axis("dim", x->type.rank());
  Type type = index->type.withDType(x->type.dtype);
  pairWithIndex(emitter, index->type, x->type, axis, type.valid);
  checkIndices(emitter, {index, type.valid, x->type.valid[axis], positionsAlong(emitter, x, axis)});
  return emitter.value(OpKind::Gather, {x, index}, std::move(type), {attr::axis(axis)});
}

Object indexSelect(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x"), *index = vectorIndexOf(call);
  const int axis = call.axis("dim", x->type.rank());
  const Skip skip = skipOf(call, index);
  checkIndices(emitter, {index, index->type.valid, x->type.valid[axis], positionsAlong(emitter, x, axis),
                         skip, x->type.rank() > 1});
  return selectSlices(emitter, x, axis, index, skip);
}

Object scatter(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x"), *index = indexOf(call);
  const Type &type = x->type;
  const int axis = call.axis("dim", type.rank());
  Syms extent = index->type.valid;
  pairWithIndex(emitter, index->type, type, axis, extent);
  const Object given = call.operand("src");
  Value *source = given.tensor();
  if (source) {
    requireSameDType(emitter, x, source);
    pairWithIndex(emitter, index->type, source->type, -1, extent);
    source = corner(emitter, source, index->type.shape, extent);
  } else {
    source = splat(emitter, given, type.dtype, type.rank());
  }
  checkIndices(emitter, {index, extent, type.valid[axis], positionsAlong(emitter, x, axis)});

  const Builder builder = emitter.build();
  Value *copy = builder.alloc(type.dtype, type.shape);
  builder.write(x, copy, Syms(type.rank(), 0), type.valid);
  builder.op(OpKind::Scatter, {source, index, copy},
             {attr::shape(type.shape), attr::extent(extent), attr::axis(axis)});
  return corner(emitter, builder.read(copy), type.shape, type.valid);
}

/// Sends slice `i` of `source` along `axis` to slice `index[i]` of `buffer`, seen as `shape`.
void scatterSlices(Invocation &call, Value *buffer, const Syms &shape, int axis, Value *index, Value *source,
                   bool adds) {
  Emitter &emitter = call.emitter;
  requireSameDType(emitter, buffer, source);
  Syms wanted = shape;
  wanted[axis] = index->type.shape[0];
  const Syms written = source->type.shape;
  if (written.size() != wanted.size())
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, "' needs a source of shape ", wanted,
                 ", but got ", written);
  for (int i = 0; i < std::ssize(wanted); ++i) {
    emitter.require(equalTo(written[i], wanted[i]), ErrorCode::InvalidValue, "'", emitter.operation,
                    "' needs a source of shape ", wanted, ", but got ", written);
    source = resized(emitter, source, i, wanted[i]);
  }
  Syms extent = source->type.valid;
  extent[axis] = min(extent[axis], index->type.valid[0]);
  const Skip skip = skipOf(call, index);
  const std::string things =
      adds ? positionsAlong(emitter, buffer, axis) : "rows in " + emitter.subject(buffer);
  checkIndices(emitter, {index, {extent[axis]}, shape[axis], things, skip, shape.size() > 1});
  (adds ? addSlices : replaceSlices)(emitter, {source, index, buffer, shape, extent, axis, skip});
}

Syms asRows(llvm::ArrayRef<Sym> shape) { return {product(shape.drop_back()), shape.back()}; }

Object scatterUpdate(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *buffer = call.writable("buf"), *index = indexOf(call), *source = call.tensor("src");
  const int rank = buffer->type.rank();
  if (rank < 2 || call.axis("dim", rank) != rank - 2)
    emitter.fail(ErrorCode::InvalidValue,
                 "'scatter_update' replaces rows, so it needs axis -2 and rank 2 or more, but got axis ",
                 call.constant("dim"), " of ", buffer->type, Fix{"use scatter for single elements"});
  index = reshape(emitter, index, product(index->type.shape));
  source = reshape(emitter, source, asRows(source->type.shape));
  scatterSlices(call, buffer, asRows(buffer->type.shape), 0, index, source, false);
  return {};
}

Object indexAdd(Invocation &call) {
  Value *buffer = call.writable("buf"), *index = vectorIndexOf(call), *source = call.tensor("src");
  if (buffer->type.dtype == DType::Bool)
    call.emitter.fail(ErrorCode::InvalidType, "'index_add_' needs integer or float elements, but got bool");
  scatterSlices(call, buffer, buffer->type.shape, call.axis("dim", buffer->type.rank()), index, source, true);
  return {};
}

Object oneHot(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *index = indexOf(call, "x");
  const Sym classes = checkedSize(emitter, call.integer("n"));
  const Skip skip = skipOf(call, index);
  checkIndices(emitter, {index, index->type.valid, classes, "classes", skip, true});
  if (index->type.dtype == DType::I32)
    requirePositionsFit(emitter, classes);
  const int axis = index->type.rank();
  index = withAxis(emitter, index, axis);
  Value *positions = emitter.build().iota(index->type.dtype, axis + 1, axis, classes, classes);
  Value *isHot = elementwise(emitter, OpKind::Eq, {index, positions});
  if (skip >= 0 && !provablyLessOrEqual(classes, *skip))
    isHot =
        elementwise(emitter, OpKind::And, {isHot, elementwise(emitter, OpKind::Ne, {positions, Sym(*skip)})});
  return emitter.build().cast(isHot, DType::I32);
}

} // namespace

void addIndexing(Library &library) {
  library.add("gather(x, dim, index)", gather);
  library.add("index_select(x, dim, index, ignore_index=)", indexSelect);
  library.add("scatter(x, dim, index, src)", scatter);
  library.add("scatter_update(buf, dim, index, src, ignore_index=)", scatterUpdate);
  library.add("index_add_(buf, dim, index, src, ignore_index=)", indexAdd);
  library.add("one_hot(x, n, ignore_index=)", oneHot);
}

} // namespace ptoc::frontend
