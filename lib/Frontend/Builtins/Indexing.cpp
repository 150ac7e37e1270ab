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

Value *asIndex(Invocation &call, Value *index) {
  if (!isInteger(index->type.dtype))
    call.emitter.fail(
        ErrorCode::InvalidType, "'", call.emitter.operation, "' needs integer indices, but got ", index->type,
        Fix{isFloat(index->type.dtype) ? "compute them as integers; cast(index, i32) drops fractions"
                                       : "to select by a mask, use where"});
  return call.emitter.build().cast(index, workingType(index->type.dtype));
}

Value *indexOf(Invocation &call, llvm::StringRef name = "index") { return asIndex(call, call.tensor(name)); }

Value *asVectorIndex(Invocation &call, Value *index) {
  index = asIndex(call, index);
  if (index->type.rank() != 1)
    call.emitter.fail(ErrorCode::InvalidValue, "'", call.emitter.operation,
                      "' needs an index of rank 1, but got ", index->type,
                      Fix{"flatten it with reshape(index, [-1])"});
  return index;
}

Value *vectorIndexOf(Invocation &call) { return asVectorIndex(call, call.tensor("index")); }

void requireAddable(Emitter &emitter, DType dtype) {
  if (dtype == DType::Bool)
    emitter.fail(ErrorCode::InvalidType, "'", emitter.operation,
                 "' needs integer or float elements, but got bool");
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

  const bool adds = call.has("reduce");
  if (adds && call.text("reduce") != "add")
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, R"(' can only reduce by "add", but got ")",
                 call.text("reduce"), "\"");
  if (adds)
    requireAddable(emitter, type.dtype);

  const Builder builder = emitter.build();
  const DType working = adds && isFloat(type.dtype) ? DType::F32 : type.dtype;
  Value *copy = builder.alloc(working, type.shape);
  builder.write(builder.cast(x, working), copy, Syms(type.rank(), 0), type.valid);
  Op *write = builder.op(OpKind::Scatter, {builder.cast(source, working), index, copy},
                         {attr::shape(type.shape), attr::extent(extent), attr::axis(axis)});
  if (adds)
    write->set(attr::add(true));
  return builder.cast(corner(emitter, builder.read(copy), type.shape, type.valid), type.dtype);
}

/// Sends slice `i` of `source` along `axis` to slice `index[i]` of `buffer`, seen as `shape`. It is not yet
/// checked.
SliceWrite sliceWrite(Emitter &emitter, Value *buffer, const Syms &shape, int axis, Value *index,
                      Value *source) {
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
  return {source, index, buffer, shape, extent, axis, {}};
}

void scatterSlices(Invocation &call, SliceWrite write, bool adds) {
  Emitter &emitter = call.emitter;
  write.skip = skipOf(call, write.index);
  const std::string things =
      adds ? positionsAlong(emitter, write.buffer, write.axis) : "rows in " + emitter.subject(write.buffer);
  checkIndices(emitter, {write.index,
                         {write.extent[write.axis]},
                         write.shape[write.axis],
                         things,
                         write.skip,
                         write.shape.size() > 1});
  (adds ? addSlices : replaceSlices)(emitter, write);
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
  scatterSlices(call, sliceWrite(emitter, buffer, asRows(buffer->type.shape), 0, index, source), false);
  return {};
}

Object indexAdd(Invocation &call) {
  Value *buffer = call.writable("buf"), *index = vectorIndexOf(call), *source = call.tensor("src");
  requireAddable(call.emitter, buffer->type.dtype);
  if (call.has("alpha") && !call["alpha"].isScalar())
    call.refuse("alpha", "a number");
  if (call.has("alpha") && call["alpha"].constantNumber() != 1)
    source = elementwise(call.emitter, OpKind::Mul, {source, call["alpha"]});
  const int axis = call.axis("dim", buffer->type.rank());
  scatterSlices(call, sliceWrite(call.emitter, buffer, buffer->type.shape, axis, index, source), true);
  return {};
}

/// Vectors of one size, for the first axes of `buffer`.
std::vector<Value *> indexVectorsOf(Invocation &call, const Value *buffer) {
  std::vector<Value *> indices;
  for (const Object &item : call.list("indices")) {
    if (!item.tensor())
      call.refuse(item, "indices", "tensors");
    indices.push_back(asVectorIndex(call, call.emitter.snapshot(item.tensor())));
    const Sym first = indices.front()->type.shape[0], own = indices.back()->type.shape[0];
    call.emitter.require(equalTo(first, own), ErrorCode::InvalidValue,
                         "'index_put_' needs indices of one size, but got ", first, " and ", own);
    indices.back() = resized(call.emitter, indices.back(), 0, first);
  }
  if (indices.empty() || std::ssize(indices) > buffer->type.rank())
    call.emitter.fail(ErrorCode::InvalidValue, "'index_put_' needs 1 to ", buffer->type.rank(),
                      " indices for ", buffer->type, ", but got ", indices.size());
  return indices;
}

Object indexPut(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *buffer = call.writable("buf");
  const std::vector<Value *> indices = indexVectorsOf(call, buffer);
  const bool adds = call.flag("accumulate");
  if (adds)
    requireAddable(emitter, buffer->type.dtype);

  // The indexed axes are seen as one.
  const llvm::ArrayRef<Sym> sizes = buffer->type.shape;
  Syms shape{product(sizes.take_front(indices.size()))};
  llvm::append_range(shape, sizes.drop_front(indices.size()));
  Value *position = indices.front();
  const DType counter = fitsIn(shape[0], DType::I32) == 1 ? DType::I32 : DType::I64;
  for (size_t axis = 1; axis < indices.size(); ++axis) {
    Value *row = elementwise(emitter, OpKind::Mul, {emitter.build().cast(position, counter), sizes[axis]});
    position = elementwise(emitter, OpKind::Add, {row, emitter.build().cast(indices[axis], counter)});
  }
  Type slices = Type::whole(buffer->type.dtype, shape);
  slices.shape[0] = slices.valid[0] = position->type.shape[0];
  const Object given = call.operand("values");
  Value *source = given.tensor() ? given.tensor() : filled(emitter, given, slices);
  const SliceWrite write =
      sliceWrite(emitter, emitter.declareAlias(buffer, shape), shape, 0, position, source);
  for (auto [axis, index] : llvm::enumerate(indices))
    checkIndices(emitter, {index,
                           {write.extent[0]},
                           sizes[axis],
                           positionsAlong(emitter, buffer, static_cast<int>(axis)),
                           {},
                           shape.size() > 1});
  (adds ? addSlices : replaceSlices)(emitter, write);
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
  library.add("scatter(x, dim, index, src, *, reduce=)", scatter);
  library.add("scatter_update(buf, dim, index, src, ignore_index=)", scatterUpdate);
  library.add("index_add_(buf, dim, index, src, ignore_index=, *, alpha=)", indexAdd);
  library.add("index_put_(buf, indices, values, accumulate=)", indexPut);
  library.add("one_hot(x, n, ignore_index=)", oneHot);
}

} // namespace ptoc::frontend
