// Operations across ranks. An engine only moves bytes, and the sums are the kernel's own, so a result does
// not depend on the engine.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Exchanger.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

/// Up to this many bytes from all ranks together, a second exchange costs more time than it saves.
constexpr int64_t MostBytesSentWhole = 1 << 20;
/// In elements. A rank's share of a sum starts at a multiple of it.
constexpr int64_t ShareAlignment = 64;
/// A product that is sent piece by piece stays efficient with pieces of this many rows or columns.
constexpr int64_t ShortestPiece = 256, PieceAlignment = 128, MostPieces = 4;

/// The built-in reduction for each value of `op`.
using Reductions = llvm::StringMap<const Builtin *>;

Sym named(Emitter &emitter, llvm::StringRef name, Sym value) {
  return value.kind() == Sym::Kind::Constant || value.kind() == Sym::Kind::Variable
             ? value
             : *emitter.control().binder(OpKind::Let, name, {}, {attr::value(value)})->variable;
}

Value *validPart(Emitter &emitter, Value *x) { return corner(emitter, x, x->type.valid, x->type.valid); }

Value *withShape(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> shape) {
  return reshaped(emitter, x, Type::whole(x->type.dtype, shape));
}

/// Such as "all_gather of f32[*, 64]", where the ranks may differ along `freeAxis`.
Message describe(const Emitter &emitter, const Type &type, int freeAxis = -1) {
  Message text(emitter.operation, " of ", type.dtype, "[");
  for (const auto [axis, extent] : llvm::enumerate(type.valid)) {
    text.add(axis ? ", " : "");
    if (static_cast<int>(axis) == freeAxis)
      text.add("*");
    else
      text.add(extent);
  }
  text.add("]");
  return text;
}

/// A wholly valid tensor, seen as the axes before one axis, that axis, and those after it.
class AroundAxis {
public:
  AroundAxis(Emitter &emitter, llvm::ArrayRef<Sym> shape, int axis)
      : outer(product(shape.take_front(axis))), inner(product(shape.drop_front(axis + 1))), emitter(emitter),
        shape(shape), axis(axis) {}

  /// The elements that share one position on the axis.
  Sym slice() const { return outer * inner; }
  Syms shapeWith(Sym length) const {
    Syms changed = shape;
    changed[axis] = length;
    return changed;
  }

  /// With its slices one after another.
  Value *axisFirst(Value *x) const {
    return outer == 1 ? x : transposed(emitter, withShape(emitter, x, {outer, shape[axis], inner}), 0, 1);
  }
  /// From `runs` runs, each of `length` positions and laid out as the tensor is.
  Value *joined(Value *x, Sym runs, Sym length) const {
    if (outer != 1)
      x = transposed(emitter, withShape(emitter, x, {runs, outer, length * inner}), 0, 1);
    return withShape(emitter, x, shapeWith(runs * length));
  }

  const Sym outer, inner;

private:
  Emitter &emitter;
  Syms shape;
  int axis;
};

/// Combines the rows of a matrix, one from each rank, as the call's `op` says.
class Combiner {
public:
  Combiner(Invocation &call, const Reductions &reductions)
      : name(call.has("op") ? call.text("op") : "sum"), emitter(call.emitter),
        reduction(reductions.lookup(name)) {
    if (!reduction)
      emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation,
                   R"(' needs "sum", "prod", "max" or "min" for 'op', but got ")", name, "\"");
  }

  Value *operator()(Value *rows) const {
    Invocation call(emitter, *reduction);
    call.arguments[0].object = rows;
    call.arguments[1].object = Sym(0);
    return reduction->run(call).tensor();
  }

  const llvm::StringRef name;

private:
  Emitter &emitter;
  const Builtin *reduction;
};

bool isProduct(const Value *x) {
  const Op *source = x->definer;
  if (source->kind == OpKind::Cast)
    source = source->operands[0]->definer;
  return source->kind == OpKind::Matmul;
}

/// How many pieces a product is cut into along `axis`. Columns cannot wait for the launch to show that
/// the product is large, as a cut among them changes the tiles of every piece.
int64_t pieceCount(const Value *x, int axis) {
  if (!isProduct(x))
    return 1;
  const Range rows = x->type.valid.end()[-2].range(), columns = x->type.valid.back().range();
  if (axis == x->type.rank() - 1 && (rows.low < 2 * ShortestPiece || columns.low != columns.high))
    return 1;
  const auto [along, across] =
      axis == x->type.rank() - 1 ? std::pair(columns, rows) : std::pair(rows, columns);
  return across.high < ShortestPiece ? 1 : std::clamp<int64_t>(along.high / ShortestPiece, 1, MostPieces);
}

/// Applies `collective` to the valid part of `x`. A large product goes in pieces along `axis`, which lets
/// `split-products` compute each while the one before is on its way.
Value *inPieces(Emitter &emitter, Exchanger &exchanger, Value *x, int axis, llvm::ArrayRef<Sym> resultShape,
                llvm::function_ref<Value *(Value *)> collective) {
  const int64_t count = pieceCount(x, axis);
  if (count == 1)
    return collective(validPart(emitter, x));
  const Sym length = x->type.valid[axis];
  const Sym shortest = ShortestPiece * (1 + lessThan(length, 2 * ShortestPiece));
  const Sym step =
      named(emitter, "piece", max(ceilDiv(length, count * PieceAlignment) * PieceAlignment, shortest));
  const Builder builder = emitter.control();
  Value *result = builder.alloc(x->type.dtype, resultShape);
  for (int64_t piece = 0; piece < count; ++piece) {
    Syms offsets(x->type.rank(), 0), shape = x->type.valid;
    offsets[axis] = min(step * piece, length);
    shape[axis] = named(emitter, "piece", max(min(step, length - step * piece), 0));
    exchanger.isNeeded = piece == 0 ? Sym(1) : lessThan(0, shape[axis]);
    if (exchanger.isNeeded == 0)
      break;
    Value *part = collective(
        emitter.value(OpKind::View, {x}, Type::whole(x->type.dtype, shape), {attr::offsets(offsets)}));
    builder.write(part, result, offsets, part->type.shape);
  }
  return builder.read(result);
}

/// Each rank combines a share of the elements, and then the shares are joined. If there are few elements or
/// ranks, each combines them all.
Value *reduceOnAll(Emitter &emitter, const Exchanger &exchanger, const Combiner &combine, Value *x) {
  const auto [rank, ranks] = exchanger.world;
  const Sym elements = product(x->type.shape);
  const Sym isPartial =
      named(emitter, "partial",
            logicalAnd(lessThan(2, ranks),
                       lessThan(floorDiv(MostBytesSentWhole / sizeOf(x->type.dtype), ranks), elements)));
  const Sym step =
      named(emitter, "step", isPartial * ceilDiv(elements, ranks * ShareAlignment) * ShareAlignment);
  const Sym share = named(emitter, "share", max(step, logicalNot(isPartial) * elements));
  const Sym first = named(emitter, "first", min(rank * step, elements));
  const Sym own = named(emitter, "own", max(min(share, elements - first), 0));
  Value *rows = exchanger.exchange(x, {.step = step, .count = share, .stop = elements}, {ranks, own});
  return withShape(emitter, exchanger.join(combine(rows), first, elements, isPartial), x->type.shape);
}

Object allReduce(Invocation &call, const Reductions &reductions) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  const Combiner combine(call, reductions);
  Message description = describe(emitter, x->type);
  description.add(" by " + combine.name.str());
  Exchanger exchanger(emitter, description);
  Value *result = inPieces(emitter, exchanger, x, x->type.rank() - 2, x->type.valid,
                           [&](Value *piece) { return reduceOnAll(emitter, exchanger, combine, piece); });
  return corner(emitter, result, x->type.shape, x->type.valid);
}

Object reduceScatter(Invocation &call, const Reductions &reductions) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  const int axis = call.axis("dim", x->type.rank()), rowAxis = x->type.rank() - 2;
  const Combiner combine(call, reductions);
  Message description = describe(emitter, x->type);
  description.add(" by " + combine.name.str() + " along axis " + std::to_string(axis) + ", of size ");
  description.add(x->type.shape[axis]);
  Exchanger exchanger(emitter, description);
  const Sym ranks = exchanger.world.size, length = x->type.valid[axis];
  Type type = x->type;
  const Sym share = type.shape[axis] = ceilDiv(x->type.shape[axis], ranks);
  const Sym own = type.valid[axis] = max(min(share, length - exchanger.world.rank * share), 0);
  Value *result =
      inPieces(emitter, exchanger, x, axis == rowAxis ? rowAxis + 1 : rowAxis, type.valid, [&](Value *piece) {
        const AroundAxis around(emitter, piece->type.shape, axis);
        const Sym slice = around.slice();
        Value *rows = exchanger.exchange(
            around.axisFirst(piece), {.step = share * slice, .count = share * slice, .stop = length * slice},
            {ranks, own * slice});
        return around.joined(combine(rows), own, 1);
      });
  return corner(emitter, result, type.shape, type.valid);
}

Object allGather(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  const int axis = call.axis("dim", x->type.rank());
  const Exchanger exchanger(emitter, describe(emitter, x->type, axis));
  const Sym ranks = exchanger.world.size, size = x->type.shape[axis], length = x->type.valid[axis];
  const AroundAxis around(emitter, x->type.valid, axis);
  const Sym elements = length * around.slice();
  const Portions all{.count = elements, .stop = elements};

  Type type = x->type;
  type.shape[axis] = size * ranks;
  type.valid[axis] = length * ranks;
  if (exchanger.isShared(size) && exchanger.isShared(length)) {
    Value *runs = exchanger.exchange(validPart(emitter, x), all, {elements * ranks});
    return corner(emitter, around.joined(runs, ranks, length), type.shape, type.valid);
  }
  const bool hasOwnSize = !exchanger.isShared(size);
  const Syms totals = exchanger.totals(hasOwnSize && size != length ? Syms{size, length} : Syms{length});
  if (hasOwnSize)
    type.shape[axis] = totals.front();
  const Sym total = type.valid[axis] = min(totals.back(), type.shape[axis]);
  Value *slices = exchanger.exchange(around.axisFirst(validPart(emitter, x)), all, {total * around.slice()});
  return corner(emitter, around.joined(slices, total, 1), type.shape, type.valid);
}

Object broadcast(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  const Sym root = call.has("root") ? call.integer("root") : 0;
  Message description = describe(emitter, x->type);
  description.add(" from rank ");
  description.add(root);
  const Exchanger exchanger(emitter, description);
  const auto [rank, ranks] = exchanger.world;
  emitter.require(logicalAnd(lessOrEqual(0, root), lessThan(root, ranks)), ErrorCode::InvalidValue,
                  "'broadcast' needs a root from 0 to below world_size(), but got ", root);
  const Sym elements = product(x->type.valid);
  Value *result = exchanger.exchange(
      validPart(emitter, x), {.count = equalTo(rank, root) * elements, .stop = elements}, x->type.valid);
  return corner(emitter, result, x->type.shape, x->type.valid);
}

Value *evenAllToAll(Emitter &emitter, Value *x) {
  const Exchanger exchanger(emitter, describe(emitter, x->type));
  const Sym ranks = exchanger.world.size, rows = x->type.valid[0];
  emitter.require(equalTo(floorMod(rows, ranks), 0), ErrorCode::InvalidValue, "'all_to_all' cannot deal ",
                  rows, " rows evenly to ", ranks, " ranks", Fix{"say how many each gets with counts="});
  const Sym share = floorDiv(rows, ranks) * product(llvm::ArrayRef(x->type.valid).drop_front());
  Value *result = exchanger.exchange(
      validPart(emitter, x), {.step = share, .count = share, .stop = product(x->type.valid)}, x->type.valid);
  return corner(emitter, result, x->type.shape, x->type.valid);
}

Sym scalarOf(Emitter &emitter, Reduction kind, Value *counts) {
  return emitter.readElement(emitter.control().reduce(kind, counts, 0), {0}, "rows");
}

/// One for each rank, in i64. They are checked before any is sent, so that a bad one is blamed on its own
/// rank.
Value *checkedCounts(Invocation &call, Sym ranks, Sym rows) {
  Emitter &emitter = call.emitter;
  Value *counts = call.tensor("counts");
  if (!isInteger(counts->type.dtype) || counts->type.rank() != 1)
    call.refuse("counts", "a vector of integers");
  emitter.require(equalTo(counts->type.valid[0], ranks), ErrorCode::InvalidValue,
                  "'all_to_all' needs a count for each of ", ranks, " ranks, but got ",
                  counts->type.valid[0]);
  counts = emitter.control().cast(corner(emitter, counts, {ranks}, {ranks}), DType::I64);
  const Sym least = scalarOf(emitter, Reduction::Min, counts),
            most = scalarOf(emitter, Reduction::Max, counts),
            total = scalarOf(emitter, Reduction::Sum, counts);
  emitter.require(lessOrEqual(0, least), ErrorCode::InvalidValue, "'all_to_all' got the negative count ",
                  least);
  // The total alone could have wrapped around.
  emitter.require(lessOrEqual(max(most, total), rows), ErrorCode::ViewOutOfRange, "'all_to_all' is to send ",
                  max(most, total), " rows, but has only ", rows);
  return counts;
}

Object allToAll(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  if (!call.has("counts"))
    return evenAllToAll(emitter, x);
  const Exchanger exchanger(emitter, describe(emitter, x->type, 0));
  const Sym ranks = exchanger.world.size;
  Value *counts = checkedCounts(call, ranks, x->type.valid[0]);
  Value *received = exchanger.exchange(counts, {.step = 1, .count = 1, .stop = ranks}, {ranks});
  Type type = x->type;
  type.shape[0] = type.valid[0] = max(scalarOf(emitter, Reduction::Sum, received), 0);
  const Portions portions{.step = product(llvm::ArrayRef(type.valid).drop_front()),
                          .stop = product(x->type.valid),
                          .counts = counts};
  Value *rows = exchanger.exchange(validPart(emitter, x), portions, type.valid);
  return emitter.list(std::vector<Object>{corner(emitter, rows, type.shape, type.valid), received});
}

World worldOf(Invocation &call) { return declareWorld(call.emitter.control().function()); }

} // namespace

void addCollectives(Library &library) {
  const Reductions reductions{{"sum", library.find("sum")},
                              {"prod", library.find("prod")},
                              {"max", library.find("amax")},
                              {"min", library.find("amin")}};
  library.add("rank()", [](Invocation &call) { return worldOf(call).rank; });
  library.add("world_size()", [](Invocation &call) { return worldOf(call).size; });
  library.add("all_reduce(x, op=)", [reductions](Invocation &call) { return allReduce(call, reductions); });
  library.add("reduce_scatter(x, dim, op=)",
              [reductions](Invocation &call) { return reduceScatter(call, reductions); });
  library.add("all_gather(x, dim)", allGather);
  library.add("broadcast(x, root=)", broadcast);
  library.add("all_to_all(x, counts=)", allToAll);
}

} // namespace ptoc::frontend
