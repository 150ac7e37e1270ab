// A scatter on many cores. A hash of each index names the core that owns it. Every core reads all the indices
// in order and skips those of the others, so duplicates meet on one core, and are written in order.
#include "IR/Cloner.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Tile/Device.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// With this many in a tile, the target looks for those that are not skipped, and loads only their rows.
constexpr int64_t IndicesInATile = 1024;
constexpr int64_t LongestRowBytes = 4096;

int lastAxisOf(const Op &nest) { return static_cast<int>(NestOp(nest).extent().size()) - 1; }

/// The size of a tile on each axis.
Syms capacitiesOf(const Op &nest) {
  const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
  Syms capacities(extent.size(), 1);
  const int64_t longest = LongestRowBytes / sizeOf(nest.body().back()->operands[0]->type.dtype);
  capacities.back() = std::clamp<int64_t>(extent.back().range().high, 1, longest);
  capacities[*sweptAxisOf(nest)] = IndicesInATile;
  return capacities;
}

/// The tiles on each axis, with 1 for the swept axis.
Syms countsOf(const Op &nest) {
  Syms counts;
  for (auto [size, capacity] : llvm::zip(NestOp(nest).extent(), capacitiesOf(nest)))
    counts.push_back(ceilDiv(size, capacity));
  counts[*sweptAxisOf(nest)] = 1;
  return counts;
}

/// Whether every core can read `value` for itself at little cost, while `written` changes.
bool isCheapToRead(const Value *value, const Value *written) {
  const Op &op = *value->definer;
  if (op.kind != OpKind::Load || op.operands[0] == written)
    return op.kind == OpKind::Full;
  const llvm::ArrayRef<Sym> strides = StridedOp(op).strides().take_back(2);
  return strides[value->type.shape.back() == 1 ? 0 : 1] == 1 ||
         product(llvm::ArrayRef(value->type.shape).take_back(2)) == 1;
}

/// `indices` in i32, with `skip` in place of those that `core` does not own.
Value *ownedIndices(const Builder &builder, Value *indices, Sym core, Sym cores, int64_t skip) {
  using enum OpKind;
  // 2^32 over the golden ratio, wrapped. It spreads evenly spaced indices evenly.
  constexpr int64_t Multiplier = -1640531535;
  const auto with = [&](OpKind kind, Value *x, Sym scalar) {
    return builder.elementwise(kind, {x, builder.splat(scalar, DType::I32, 2)});
  };
  indices = builder.cast(indices, DType::I32);
  Value *hash = with(And, with(ShiftRight, with(Mul, indices, Multiplier), 16), 0xFFFF);
  Value *isOwn = with(Eq, with(ShiftRight, with(Mul, hash, cores), 16), core);
  return builder.elementwise(Where, {isOwn, indices, builder.splat(skip, DType::I32, 2)});
}

} // namespace

Sym sharesScatter(const Op &nest, const TilingContext &context) {
  constexpr int64_t IndicesWorthSharing = 32;
  const std::optional<int> swept = sweptAxisOf(nest);
  if (!swept || nest.body().empty() || nest.body().back()->kind != OpKind::StoreIndexed)
    return 0;
  const Op &scatter = *nest.body().back();
  const Value *indices = IndexedOp(scatter).indices();
  const int64_t skip = IndexedOp(scatter).skip().value_or(-1);
  const bool writesRows = indices->type.shape.back() == 1 && StridedOp(scatter).strides().back() == 1;
  const bool doesMore = llvm::any_of(llvm::drop_end(nest.body()), [](const Op *op) {
    return !op->result || op->kind == OpKind::Reduce || op->kind == OpKind::Cumsum;
  });
  if ((swept != lastAxisOf(nest) && !writesRows) || indices->type.shape[*swept] == 1 || doesMore ||
      indices == scatter.operands[0] || skip < INT32_MIN || skip > INT32_MAX)
    return 0;
  const Sym idlesCores = lessThan(1, sharesForEach(product(countsOf(nest)), context));
  return logicalAnd(logicalAnd(idlesCores, lessOrEqual(IndicesWorthSharing, NestOp(nest).extent()[*swept])),
                    lessOrEqual(IndexedOp(scatter).size(), INT32_MAX));
}

void buildSharedScatter(const Builder &builder, const Op &original, const TilingContext &context) {
  Region scratch;
  const Op &nest = *Cloner().clone(builder.into(scratch), original);
  Op *scatter = nest.body().back();
  for (Value *operand : llvm::drop_end(scatter->operands))
    if (!isCheapToRead(operand, scatter->operands.back()))
      stageValue(builder, nest, operand, context);
  const int64_t skip = IndexedOp(scatter).skip().value_or(-1);
  scatter->set(attr::skip(skip));

  const int swept = *sweptAxisOf(nest);
  const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
  Syms counts = countsOf(nest);
  const Sym cores = counts[swept] = sharesForEach(product(counts), context);
  auto [body, position] = openGrid(builder, nest, counts, context);
  Op *loop = body.loop("part", 0, ceilDiv(extent[swept], IndicesInATile));
  const Sym core = std::exchange(position[swept], *loop->variable);
  Spans spans;
  for (auto [size, capacity, index] : llvm::zip(extent, capacitiesOf(nest), position))
    spans.push_back(Span::of(size, capacity, index));

  const Builder part = body.into(loop->body());
  TileEmitter emitter(part, spans);
  const Value *indices = IndexedOp(scatter).indices();
  emitter.provide(indices, ownedIndices(part, emitter.tileOf(indices), core, cores, skip));
  emitter.store({scatter});
}

} // namespace ptoc
