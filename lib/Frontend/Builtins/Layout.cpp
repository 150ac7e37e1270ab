// Operations that move elements without changing them, apart from reshape.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc::frontend {
namespace {

Value *permuted(Emitter &emitter, Value *x, llvm::ArrayRef<int> order) {
  return llvm::is_sorted(order) ? x : emitter.build().permute(x, order);
}

Object transposeCall(Invocation &call) {
  Value *x = call.tensor("x");
  const int first = call.axis("d0", x->type.rank()), second = call.axis("d1", x->type.rank());
  return transposed(call.emitter, x, first, second);
}

Object permute(Invocation &call) {
  Value *x = call.tensor("x");
  const Syms written = call.perAxis("perm", x->type);
  llvm::SmallVector<int> order;
  for (int64_t given : call.constants("perm")) {
    const int axis = call.normalAxis(given, x->type.rank());
    if (llvm::is_contained(order, axis))
      call.emitter.fail(ErrorCode::InvalidValue, "'permute' needs each axis once, but ", written,
                        " has axis ", axis, " twice");
    order.push_back(axis);
  }
  return permuted(call.emitter, x, order);
}

Object unsqueeze(Invocation &call) {
  Value *x = call.tensor("x");
  return withAxis(call.emitter, x, call.axis("dim", x->type.rank() + 1));
}

Object squeeze(Invocation &call) {
  Value *x = call.tensor("x");
  const int axis = call.axis("dim", x->type.rank());
  call.emitter.require(equalTo(x->type.shape[axis], 1), ErrorCode::InvalidValue,
                       "'squeeze' needs size 1 on axis ", axis, ", but the shape is ", x->type.shape);
  return withoutAxes(call.emitter, resized(call.emitter, x, axis, 1), axis);
}

Object expandClone(Invocation &call) {
  Value *x = call.tensor("x");
  const Syms shape = call.shape("shape");
  x = broadcastable(call.emitter, x, shape);
  Type type{x->type.dtype, shape, stretchedValid(x->type, shape)};
  call.narrowToValidShape(type, type.valid);
  return type == x->type ? x : call.emitter.value(OpKind::Broadcast, {x}, std::move(type));
}

std::vector<Value *> piecesOf(Invocation &call) {
  std::vector<Value *> pieces;
  for (const Object &item : call.list("list")) {
    if (!item.tensor())
      call.refuse(item, "list", "tensors");
    pieces.push_back(call.emitter.snapshot(item.tensor()));
    const Type &first = pieces.front()->type, &piece = pieces.back()->type;
    requireSameDType(call.emitter, pieces.front(), pieces.back());
    if (piece.rank() != first.rank())
      call.emitter.fail(ErrorCode::InvalidValue, "'concat' needs one rank, but got ", first, " and ", piece);
  }
  if (pieces.empty())
    call.refuse("list", "at least one tensor");
  return pieces;
}

Object concat(Invocation &call) {
  Emitter &emitter = call.emitter;
  std::vector<Value *> pieces = piecesOf(call);
  const Syms firstShape = pieces.front()->type.shape;
  Type type = pieces.front()->type;
  const int dim = call.axis("dim", type.rank());
  type.shape[dim] = 0;
  for (auto [i, piece] : llvm::enumerate(pieces)) {
    const Type own = piece->type;
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (axis == dim)
        continue;
      emitter.require(equalTo(own.shape[axis], type.shape[axis]), ErrorCode::InvalidValue,
                      "'concat' along axis ", dim, " needs equal sizes on the others, but got ", firstShape,
                      " and ", own.shape);
      piece = resized(emitter, piece, axis, type.shape[axis]);
      type.valid[axis] = emitter.named(min(type.valid[axis], piece->type.valid[axis]));
    }
    if (i + 1 < pieces.size())
      emitter.require(equalTo(own.valid[dim], own.shape[dim]), ErrorCode::ValidShapeLost, "piece ", i,
                      " of 'concat' has ", own.valid[dim], " of ", own.shape[dim],
                      " elements valid along axis ", dim, ", which would leave a gap",
                      Fix{"make it wholly valid first, with fillpad(x, value)"});
    type.valid[dim] = type.shape[dim] + own.valid[dim];
    type.shape[dim] = type.shape[dim] + own.shape[dim];
    if (i + 1 < pieces.size())
      type.shape[dim] = emitter.named(type.shape[dim]);
  }
  Value *first = pieces.front();
  std::erase_if(pieces, [&](const Value *piece) { return piece->type.shape[dim] == 0; });
  if (pieces.size() <= 1)
    return corner(emitter, pieces.empty() ? first : pieces.front(), type.shape, type.valid);
  return emitter.value(OpKind::Concat, pieces, std::move(type), {attr::axis(dim)});
}

Object triangle(Invocation &call, bool keepsLower) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  const Type &type = x->type;
  const int rank = type.rank();
  if (rank < 2)
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, "' needs rank 2 or more, but got ", type);
  const Sym rows = type.shape[rank - 2], cols = type.shape[rank - 1];
  requirePositionsFit(emitter, rows + cols);
  // Beyond the corners all diagonals act alike, and these fit the type of the positions.
  Sym diagonal = call.has("diagonal") ? call.integer("diagonal") : 0;
  diagonal = min(max(diagonal, -rows), cols);
  const auto positions = [&](int axis) {
    return emitter.build().iota(DType::I32, rank, axis, type.shape[axis], type.valid[axis]);
  };
  Value *edge = positions(rank - 2), *column = positions(rank - 1);
  edge->definer->set(attr::start(diagonal));
  Value *isKept = elementwise(emitter, OpKind::Le, {keepsLower ? column : edge, keepsLower ? edge : column});
  Value *zero = splat(emitter, Sym(0), type.dtype, rank);
  return emitter.value(OpKind::Where, {isKept, x, zero}, type);
}

Object fillPad(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  const Type &type = x->type;
  const Sym fill = elementOf(emitter, call.has("value") ? call["value"] : Sym(0), type.dtype);
  if (type.valid == type.shape)
    return x;
  const Builder builder = emitter.build();
  const Syms origin(type.rank(), 0);
  Value *padded = builder.alloc(type.dtype, type.shape);
  builder.write(builder.splat(fill, type.dtype, type.rank()), padded, origin, type.shape);
  builder.write(x, padded, origin, type.valid);
  return builder.read(padded);
}

} // namespace

Value *transposed(Emitter &emitter, Value *x, int first, int second) {
  auto order = llvm::to_vector(llvm::seq(x->type.rank()));
  std::swap(order[first], order[second]);
  return permuted(emitter, x, order);
}

void addLayout(Library &library) {
  library.add("transpose(x, d0, d1)", transposeCall);
  library.add("permute(x, perm)", permute);
  library.add("unsqueeze(x, dim)", unsqueeze);
  library.add("squeeze(x, dim)", squeeze);
  library.add("expand_clone(x, shape, *, valid_shape=)", expandClone);
  library.add("concat(list, dim)", concat);
  library.add("tril(x, diagonal=)", [](Invocation &call) { return triangle(call, true); });
  library.add("triu(x, diagonal=)", [](Invocation &call) { return triangle(call, false); });
  library.add("fillpad(x, value=)", fillPad);
}

} // namespace ptoc::frontend
