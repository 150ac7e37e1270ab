#include "Passes/Nest/Nest.h"
#include "Passes/Tile/Device.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

class VectorTiler {
public:
  VectorTiler(Op &nest, const TilingContext &context)
      : nest(nest), context(context), extent(NestOp(nest).extent()), swept(sweptAxisOf(nest)),
        cols(static_cast<int>(extent.size()) - 1), rows(cols - 1) {
    // A reduction needs one pass more than the reductions that it depends on.
    llvm::DenseMap<const Value *, size_t> passesNeeded;
    for (Op *op : nest.body()) {
      size_t needed = 0;
      for (const Value *operand : op->operands)
        needed = std::max(needed, passesNeeded.lookup(operand));
      if (op->kind == OpKind::Reduce) {
        reductionPasses.resize(std::max(reductionPasses.size(), ++needed));
        reductionPasses[needed - 1].push_back(op);
      }
      if (op->kind == OpKind::Cumsum)
        scans.push_back(op);
      if (op->result)
        passesNeeded[op->result] = needed;
      else
        (swept && ExtentOp(op).extent()[*swept] == 1 ? storesOfTotals : stores).push_back(op);
    }
  }

  void build(const Builder &builder, std::optional<VectorTile> hint) {
    const auto sweep = !swept          ? VectorWork::Sweep::None
                       : swept == rows ? VectorWork::Sweep::Rows
                                       : VectorWork::Sweep::Cols;
    const auto sketch = [&](VectorTile tile, bool spansColumns) {
      std::unique_ptr<Function> grids = context.program.newFunction("sketch");
      const TilingContext outside{context.program, context.target, context.diagnostics, false};
      VectorTiler(nest, outside).chooseForm(Builder(*grids, grids->body), tile, spansColumns);
      return grids;
    };
    const VectorWork work{nest,  product(extent.drop_back(2)), extent[rows], extent[cols],
                          sweep, context.insideTask,           sketch};
    // A scan or a scatter must go in order.
    if (!context.insideTask && !reductionPasses.empty() && scans.empty() &&
        llvm::none_of(stores, [](const Op *op) { return op->kind == OpKind::StoreIndexed; }))
      sharesSweep = [this, work](VectorTile tile) {
        return isSpreadOverDevice(context) ? sweepIdlesDevice(tile) : context.target.sharesSweep(work, tile);
      };
    const std::vector<VectorTile> tiles = context.target.vectorTiles(work, hint);
    if (hint)
      warnIfAdjusted(*hint, tiles.back());
    buildEither(
        builder, swept ? lessThan(0, extent[*swept]) : 1, [&](const Builder &b) { chooseTile(b, tiles); },
        [&](const Builder &b) {
          if (!storesOfTotals.empty())
            buildPasses(b, tiles.front(), /*spansColumns=*/false, /*isEmpty=*/true);
        });
  }

private:
  void warnIfAdjusted(VectorTile hint, VectorTile tile) const {
    const auto clipped = [&](int64_t size, int axis) {
      return std::clamp<int64_t>(extent[axis].range().high, 1, size);
    };
    if (hint != VectorTile{clipped(tile.rows, rows), clipped(tile.cols, cols)})
      context.diagnostics.warn(diagnose(nest.location, ErrorCode::TileHintAdjusted,
                                        "the hinted tile " + str({hint.rows, hint.cols}) +
                                            " is misaligned or does not fit on chip; using " +
                                            str({tile.rows, tile.cols})));
  }

  void chooseTile(const Builder &builder, llvm::ArrayRef<VectorTile> tiles) {
    if (tiles.size() == 1)
      return chooseForm(builder, tiles[0], provablyLessOrEqual(extent[cols], tiles[0].cols));
    buildEither(
        builder, lessOrEqual(extent[cols], tiles[0].cols),
        [&](const Builder &b) { chooseForm(b, tiles[0], true); },
        [&](const Builder &b) { chooseTile(b, tiles.drop_front()); });
  }

  void chooseForm(const Builder &builder, VectorTile tile, bool spansColumns) {
    Sym fits =
        !swept || (swept == cols && spansColumns) ? 1 : lessOrEqual(extent[*swept], capacityOf(tile, *swept));
    if (!fits.isConstant() && reductionPasses.empty())
      fits = 0;
    buildEither(
        builder, fits, [&](const Builder &b) { buildOnePass(b, tile, spansColumns); },
        [&](const Builder &longer) {
          buildEither(
              longer, sharesSweep(tile), [&](const Builder &b) { buildSharedPasses(b, tile, spansColumns); },
              [&](const Builder &b) { buildPasses(b, tile, spansColumns, false); });
        });
  }

  int64_t capacityOf(VectorTile tile, int axis) const {
    return axis == cols ? tile.cols : axis == rows ? tile.rows : 1;
  }

  /// The tiles on each axis, with 1 for the swept axis.
  Syms countsOf(VectorTile tile, bool spansColumns) const {
    Syms counts;
    for (int axis = 0; axis <= cols; ++axis)
      counts.push_back(axis == swept                  ? 1
                       : axis == cols && spansColumns ? min(extent[axis], 1)
                                                      : ceilDiv(extent[axis], capacityOf(tile, axis)));
    return counts;
  }

  /// Whether sharing the swept axis gains more than its extra waves cost.
  Sym sweepIdlesDevice(VectorTile tile) const {
    constexpr int64_t FewestParts = 8, FewestShares = 3;
    if (!nest.hint.empty())
      return 0;
    return logicalAnd(lessOrEqual(FewestParts, ceilDiv(extent[*swept], capacityOf(tile, *swept))),
                      lessOrEqual(FewestShares, sharesForEach(product(countsOf(tile, false)), context)));
  }

  /// A dynamic extent may turn out too short to give each core a whole tile. This gives such an axis, and how
  /// much of it a trip then takes.
  std::optional<std::pair<int, Sym>> shortenedTiles(VectorTile tile, bool spansColumns) const {
    constexpr int64_t FewestElements = 2048, ColumnGranule = 128;
    const int axis = extent[rows].isConstant() ? cols : rows;
    const int64_t capacity = capacityOf(tile, axis), granule = axis == cols ? ColumnGranule : 1;
    const int64_t least = ceilDiv(FewestElements, axis == cols ? tile.rows : tile.cols);
    if (!isSpreadOverDevice(context) || !nest.hint.empty() || axis == swept || least >= capacity ||
        (axis == cols && spansColumns) || extent[axis].isConstant() ||
        provablyDivisible(extent[axis], capacity))
      return std::nullopt;
    Syms others = countsOf(tile, spansColumns);
    others[axis] = 1;
    const Sym share = ceilDiv(extent[axis], sharesForEach(product(others), context) * granule) * granule;
    return std::pair(axis, min(max(share, least), capacity));
  }

  /// One trip has all of the swept axis, or else `partsInTrip` of its tiles, of which it gives the first.
  std::pair<Builder, Spans> openTiles(const Builder &builder, VectorTile tile, bool spansColumns,
                                      std::optional<Sym> partsInTrip = {},
                                      llvm::ArrayRef<Value *> temporaries = {}) const {
    Syms counts = countsOf(tile, spansColumns);
    const auto shortened = temporaries.empty() ? shortenedTiles(tile, spansColumns) : std::nullopt;
    if (shortened)
      counts[shortened->first] = ceilDiv(extent[shortened->first], shortened->second);
    if (partsInTrip)
      counts[*swept] = ceilDiv(ceilDiv(extent[*swept], capacityOf(tile, *swept)), *partsInTrip);
    auto [body, position] = openGrid(builder, nest, counts, context, temporaries);
    if (partsInTrip)
      position[*swept] = position[*swept] * *partsInTrip;
    Spans spans;
    for (int axis = 0; axis <= cols; ++axis)
      spans.push_back(Span::of(extent[axis], capacityOf(tile, axis),
                               counts[axis].range().high <= 1 ? 0 : position[axis]));
    if (shortened) {
      const auto [axis, size] = *shortened;
      spans[axis].start = position[axis] * size;
      spans[axis].valid = max(1, min(size, extent[axis] - spans[axis].start));
    }
    return {body, spans};
  }

  void buildOnePass(const Builder &builder, VectorTile tile, bool spansColumns) const {
    auto [body, spans] = openTiles(builder, tile, spansColumns);
    TileEmitter emitter(body, spans);
    Region all;
    for (Op *op : nest.body())
      if (op->result)
        emitter.tileOf(op->result);
      else
        all.push_back(op);
    emitter.store(all);
  }

  Syms extentOfTotals() const {
    Syms others(extent);
    others[*swept] = 1;
    return others;
  }

  /// For the result of a reduction, or the carry of a scan, on the tiles at `spans`.
  RunningTotal startTotal(const Builder &builder, const Op &op, const Spans &spans, Sym parts) const {
    const Type type = TileEmitter(builder, spans).typeSpanning(op.result->type.dtype, extentOfTotals());
    return {builder, op, type, parts.range().high};
  }

  /// Walks the swept axis once for each level of reductions, then once to store. Only the totals outlive a
  /// tile; the rest is computed again.
  void buildPasses(const Builder &builder, VectorTile tile, bool spansColumns, bool isEmpty) const {
    const auto [body, spans] = openTiles(builder, tile, spansColumns);
    TileEmitter outside(body, spans);
    llvm::DenseMap<const Value *, Value *> totals;
    const Sym capacity = spans[*swept].capacity, parts = isEmpty ? 0 : ceilDiv(extent[*swept], capacity);
    const auto walkAxis = [&, &body = body, &spans = spans](auto visit) {
      if (isEmpty)
        return;
      std::vector<RunningTotal> carries;
      for (const Op *scan : scans)
        carries.push_back(startTotal(body, *scan, spans, parts));
      Op *loop = body.loop("part", 0, parts);
      Spans moved = spans;
      moved[*swept] = Span::of(extent[*swept], capacity, *loop->variable);
      TileEmitter emitter(body.into(loop->body()), moved);
      for (const auto &[value, total] : totals)
        emitter.provide(value, total);
      for (const auto [scan, carry] : llvm::zip(scans, carries))
        emitter.carry(scan, carry);
      visit(emitter, body.into(loop->body()), *loop->variable);
      for (const RunningTotal &carry : carries)
        carry.endPart(body.into(loop->body()), *loop->variable);
    };
    for (const Region &reductions : reductionPasses) {
      std::vector<RunningTotal> running;
      for (const Op *reduce : reductions)
        running.push_back(startTotal(body, *reduce, spans, parts));
      walkAxis([&](TileEmitter &emitter, const Builder &step, Sym part) {
        for (const auto [reduce, total] : llvm::zip(reductions, running))
          total.add(step, emitter.reduceTile(*reduce));
        for (const RunningTotal &total : running)
          total.endPart(step, part);
      });
      for (const auto [reduce, total] : llvm::zip(reductions, running))
        outside.provide(reduce->result, totals[reduce->result] = total.value(body));
    }
    if (!stores.empty())
      walkAxis([&](TileEmitter &emitter, const Builder &, Sym) { emitter.store(stores); });
    outside.store(storesOfTotals);
  }

  /// A result of an expensive operation that is reduced in the last pass, and that something else uses too.
  const Value *costlyValueOfStores() const {
    // A longer row would not stay in the cache.
    constexpr int64_t LongestKeptRow = 1 << 19;
    if (stores.empty() || reductionPasses.empty() || swept != cols ||
        extent[cols].range().high > LongestKeptRow)
      return nullptr;
    for (const Op *reduce : reductionPasses.back()) {
      const Value *x = reduce->operands[0];
      const auto usesIt = [&](const Op *op) {
        return op->kind != OpKind::Reduce && llvm::is_contained(op->operands, x);
      };
      if (x->definer->has(trait::Expensive) && llvm::equal(x->type.valid, extent) &&
          llvm::any_of(nest.body(), usesIt))
        return x;
    }
    return nullptr;
  }

  /// Of a tile in a dense temporary of `shape`, which starts at `offset`.
  Builder::Attrs addressIn(llvm::ArrayRef<Sym> shape, const Spans &spans, Sym offset = 0) const {
    const Syms strides = contiguousStrides(shape);
    for (int axis = 0; axis <= cols; ++axis)
      offset = offset + spans[axis].start * strides[axis];
    return {attr::offset(offset), attr::strides(llvm::ArrayRef(strides).take_back(2))};
  }

  /// As `buildPasses`, but each pass is a grid whose trips leave their tiles' results in memory. A second
  /// grid combines those in the same order, so the totals have the same bits. On a device, where the sizes
  /// alone decide the form, a trip combines several tiles first.
  void buildSharedPasses(const Builder &builder, VectorTile tile, bool spansColumns) const {
    const Syms others = extentOfTotals();
    const Sym capacity = capacityOf(tile, *swept), tiles = ceilDiv(extent[*swept], capacity);
    const Sym tilesInPart = isSpreadOverDevice(context) ? max(ceilDiv(tiles, DeviceShares), 1) : 1;
    const Sym parts = ceilDiv(tiles, tilesInPart);
    // A row for each part, and one more for the totals.
    llvm::MapVector<const Op *, Value *> tables;
    llvm::SmallVector<Value *> temporaries;
    const auto addressOf = [&](Spans spans, Sym row) {
      spans[*swept].start = 0;
      return addressIn(others, spans, row * product(others));
    };
    const auto load = [&](const Builder &b, const Spans &spans, Value *table, Sym row) {
      return b.value(OpKind::Load, {table}, TileEmitter(b, spans).typeSpanning(table->type.dtype, others),
                     addressOf(spans, row));
    };
    const auto store = [&](const Builder &b, const Spans &spans, Value *table, Sym row, Value *x) {
      b.op(OpKind::Store, {x, table}, addressOf(spans, row))
          ->set(attr::extent(TileEmitter(b, spans).typeSpanning({}, others).valid));
    };
    const auto emitterWithTotals = [&](const Builder &b, const Spans &spans) {
      TileEmitter emitter(b, spans);
      for (const auto &[reduce, table] : tables)
        emitter.provide(reduce->result, load(b, spans, table, parts));
      return emitter;
    };

    // A CPU reads a costly value back faster than it computes it again, as the `exp` of a softmax.
    const Value *costly = context.target.isDevice() ? nullptr : costlyValueOfStores();
    Value *kept = costly ? temporaries.emplace_back(builder.alloc(costly->type.dtype, extent)) : nullptr;
    const auto reducePart = [&](const Builder &b, const Spans &spans, const Region &reductions) {
      llvm::SmallVector<Value *> results;
      if (tilesInPart == 1) {
        TileEmitter emitter = emitterWithTotals(b, spans);
        for (const Op *reduce : reductions)
          results.push_back(emitter.reduceTile(*reduce));
        if (kept && &reductions == &reductionPasses.back())
          b.op(OpKind::Store, {emitter.tileOf(costly), kept}, addressIn(extent, spans))
              ->set(attr::extent(emitter.typeSpanning({}, extent).valid));
        return results;
      }
      std::vector<RunningTotal> running;
      for (const Op *reduce : reductions)
        running.push_back(startTotal(b, *reduce, spans, tilesInPart));
      const Sym first = floorDiv(spans[*swept].start, capacity);
      Op *loop = b.loop("part", 0, min(tilesInPart, tiles - first));
      const Builder step = b.into(loop->body());
      Spans moved = spans;
      moved[*swept] = Span::of(extent[*swept], capacity, first + *loop->variable);
      TileEmitter emitter = emitterWithTotals(step, moved);
      for (const auto [reduce, total] : llvm::zip(reductions, running))
        total.add(step, emitter.reduceTile(*reduce));
      for (const RunningTotal &total : running) {
        total.endPart(step, *loop->variable);
        results.push_back(total.value(b));
      }
      return results;
    };

    for (const Region &reductions : reductionPasses) {
      for (const Op *reduce : reductions)
        temporaries.push_back(builder.alloc(reduce->result->type.dtype, {parts + 1, product(others)}));
      const auto ownTables = llvm::ArrayRef(temporaries).take_back(reductions.size());
      const auto [part, partSpans] = openTiles(builder, tile, spansColumns, tilesInPart, temporaries);
      const llvm::SmallVector<Value *> results = reducePart(part, partSpans, reductions);
      const auto [whole, spans] = openTiles(builder, tile, spansColumns, std::nullopt, temporaries);
      for (const auto [reduce, table, result] : llvm::zip(reductions, ownTables, results)) {
        store(part, partSpans, table, floorDiv(floorDiv(partSpans[*swept].start, capacity), tilesInPart),
              result);
        const RunningTotal total = startTotal(whole, *reduce, spans, parts);
        Op *loop = whole.loop("part", 0, parts);
        const Builder step = whole.into(loop->body());
        total.add(step, load(step, spans, table, *loop->variable));
        total.endPart(step, *loop->variable);
        store(whole, spans, table, parts, total.value(whole));
        tables[reduce] = table;
      }
    }
    for (const Region *last : {&stores, &storesOfTotals})
      if (!last->empty()) {
        const auto [body, spans] = openTiles(
            builder, tile, spansColumns, last == &stores ? std::optional<Sym>(1) : std::nullopt, temporaries);
        TileEmitter emitter = emitterWithTotals(body, spans);
        if (kept && last == &stores)
          emitter.provide(costly,
                          body.value(OpKind::Load, {kept}, emitter.typeSpanning(costly->type.dtype, extent),
                                     addressIn(extent, spans)));
        emitter.store(*last);
      }
  }

  Op &nest;
  const TilingContext &context;
  llvm::ArrayRef<Sym> extent;
  std::optional<int> swept;
  int cols, rows;
  std::vector<Region> reductionPasses;
  Region scans, stores, storesOfTotals;
  std::function<Sym(VectorTile)> sharesSweep = [](VectorTile) { return 0; };
};

} // namespace

void tileVectorNest(const Builder &builder, Op &nest, const TilingContext &context) {
  const std::optional<int> swept = sweptAxisOf(nest);
  for (auto [axis, size] : llvm::enumerate(NestOp(nest).extent()))
    if (size == 0 && static_cast<int>(axis) != swept)
      return;
  const bool isOnDevice = isSpreadOverDevice(context);
  avoidStridedLoads(builder, nest, context);
  const std::optional<VectorTile> hint = arrangeAxes(nest);
  if (isOnDevice && !hint)
    turnShortRows(nest);
  buildEither(
      builder, isOnDevice && !hint ? sharesScatter(nest, context) : 0,
      [&](const Builder &b) { buildSharedScatter(b, nest, context); },
      [&](const Builder &b) { VectorTiler(nest, context).build(b, hint); });
}

} // namespace ptoc
