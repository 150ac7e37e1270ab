#include "Passes/Expand.h"
#include "Passes/Nest.h"
#include "Passes/Tiling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"

namespace ptoc {
namespace {

/// Leaves a nest with as few axes as it can have, at least two, of which the last two suit a tile.
class AxisArranger {
public:
  explicit AxisArranger(Op &nest) : nest(nest), hint(nest.hint.begin(), nest.hint.end()) {
    if (std::ssize(hint) != rank())
      hint.clear();
  }

  /// Gives the user's hint for that tile.
  std::optional<VectorTile> run() {
    if (const std::optional<int> swept = sweptAxisOf(nest); swept && *swept < rank() - 2)
      makeRows(*swept);
    for (int axis = rank() - 2; axis >= 0; --axis)
      tryToMerge(axis);
    if (rank() == 1)
      remap({UnitAxis, 0});
    preferLongRows();
    if (hint.empty())
      return std::nullopt;
    return VectorTile{std::min(hint[rank() - 2], boundOf(rank() - 2)),
                      std::min(hint.back(), boundOf(rank() - 1))};
  }

private:
  int rank() const { return static_cast<int>(nest.list("extent").size()); }
  int64_t boundOf(int axis) const { return std::max<int64_t>(nest.list("extent")[axis].range().high, 1); }

  void remap(llvm::ArrayRef<int> sources) {
    remapAxes(nest, sources);
    if (!hint.empty())
      hint = remapped(hint, sources, 1);
  }

  void makeRows(int axis) {
    llvm::SmallVector<int> order = llvm::to_vector(llvm::seq(rank()));
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end() - 1);
    remap(order);
  }

  void tryToMerge(int axis) {
    const bool keepsHint = hint.empty() || (axis + 2 < rank() && hint[axis + 1] >= boundOf(axis + 1));
    if (!keepsHint || !canMergeAxes(nest, axis))
      return;
    if (!hint.empty()) {
      hint[axis + 1] =
          std::min<int64_t>(hint[axis], INT32_MAX) * std::min<int64_t>(boundOf(axis + 1), INT32_MAX);
      hint.erase(hint.begin() + axis);
    }
    mergeAxes(nest, axis);
  }

  void preferLongRows() {
    constexpr int64_t FewRows = 8;
    const int rows = rank() - 2;
    if (!hint.empty() || sweptAxisOf(nest) == rows || boundOf(rows) >= FewRows)
      return;
    int longest = rows;
    for (int axis = rows - 1; axis >= 0; --axis)
      if (boundOf(axis) > boundOf(longest))
        longest = axis;
    makeRows(longest);
  }

  Op &nest;
  std::vector<int64_t> hint;
};

OpKind combinerOf(const Op &reduce) {
  return llvm::StringSwitch<OpKind>(reduce.text("kind"))
      .Case("sum", OpKind::Add)
      .Case("prod", OpKind::Mul)
      .Case("max", OpKind::Maximum)
      .Default(OpKind::Minimum);
}

class VectorTiler {
public:
  VectorTiler(Op &nest, const TilingContext &context)
      : nest(nest), context(context), extent(nest.list("extent")), swept(sweptAxisOf(nest)),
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
      if (op->result)
        passesNeeded[op->result] = needed;
      else
        (swept && op->list("extent")[*swept] == 1 ? storesOfTotals : stores).push_back(op);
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
    const std::vector<VectorTile> tiles = context.target.vectorTiles(
        {nest, product(extent.drop_back(2)), extent[rows], extent[cols], sweep, context.insideTask, sketch},
        hint);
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
        [&](const Builder &b) { buildPasses(b, tile, spansColumns, false); });
  }

  int64_t capacityOf(VectorTile tile, int axis) const {
    return axis == cols ? tile.cols : axis == rows ? tile.rows : 1;
  }

  std::pair<Builder, Spans> openTiles(const Builder &builder, VectorTile tile, bool spansColumns) const {
    Syms counts;
    for (int axis = 0; axis <= cols; ++axis)
      counts.push_back(axis == swept                  ? 1
                       : axis == cols && spansColumns ? min(extent[axis], 1)
                                                      : ceilDiv(extent[axis], capacityOf(tile, axis)));
    auto [body, position] = openGrid(builder, nest, counts, context);
    Spans spans;
    for (int axis = 0; axis <= cols; ++axis)
      spans.push_back(Span::of(extent[axis], capacityOf(tile, axis),
                               counts[axis].range().high <= 1 ? 0 : position[axis]));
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

  /// Walks the swept axis once for each level of reductions, then once to store. Only the totals outlive a
  /// tile; the rest is computed again.
  void buildPasses(const Builder &builder, VectorTile tile, bool spansColumns, bool isEmpty) const {
    const auto [body, spans] = openTiles(builder, tile, spansColumns);
    TileEmitter outside(body, spans);
    llvm::DenseMap<const Value *, Value *> totals;
    const auto walkAxis = [&, &body = body, &spans = spans](auto visit) {
      if (isEmpty)
        return;
      const Sym capacity = spans[*swept].capacity;
      Op *loop = body.loop("part", 0, ceilDiv(extent[*swept], capacity));
      Spans moved = spans;
      moved[*swept] = Span::of(extent[*swept], capacity, *loop->variable);
      TileEmitter emitter(body.into(loop->body()), moved);
      for (const auto &[value, total] : totals)
        emitter.provide(value, total);
      visit(emitter, body.into(loop->body()));
    };
    for (const Region &reductions : reductionPasses) {
      for (const Op *reduce : reductions) {
        const DType dtype = reduce->result->type.dtype;
        Syms others(extent);
        others[*swept] = 1;
        Value *total = body.like(*reduce).value(OpKind::Variable, {}, outside.typeSpanning(dtype, others));
        body.like(*reduce).op(OpKind::Assign,
                              {body.splat(identityOf(reduce->text("kind"), dtype), dtype, 2), total});
        outside.provide(reduce->result, totals[reduce->result] = total);
      }
      walkAxis([&](TileEmitter &emitter, const Builder &part) {
        for (const Op *reduce : reductions) {
          Value *total = totals[reduce->result], *partial = emitter.reduceTile(*reduce);
          const Builder at = part.like(*reduce);
          at.op(OpKind::Assign, {at.value(combinerOf(*reduce), {total, partial}, total->type), total});
        }
      });
    }
    if (!stores.empty())
      walkAxis([&](TileEmitter &emitter, const Builder &) { emitter.store(stores); });
    outside.store(storesOfTotals);
  }

  Op &nest;
  const TilingContext &context;
  llvm::ArrayRef<Sym> extent;
  std::optional<int> swept;
  int cols, rows;
  std::vector<Region> reductionPasses;
  Region stores, storesOfTotals;
};

} // namespace

void tileVectorNest(const Builder &builder, Op &nest, const TilingContext &context) {
  const std::optional<int> swept = sweptAxisOf(nest);
  for (auto [axis, size] : llvm::enumerate(nest.list("extent")))
    if (size == 0 && static_cast<int>(axis) != swept)
      return;
  const std::optional<VectorTile> hint = AxisArranger(nest).run();
  VectorTiler(nest, context).build(builder, hint);
}

} // namespace ptoc
