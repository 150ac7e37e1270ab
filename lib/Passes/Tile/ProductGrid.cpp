// The grid of a matmul nest. A trip takes a block of tiles, and a load may serve several tiles or several
// steps of the depth, each of which then multiplies a window of it.
#include "IR/Scales.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Tile/Tiling.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

constexpr int Left = 0, Right = 1, FirstScales = 2;

/// Piece `index` of a span.
Span pieceOf(const Span &span, Sym capacity, Sym index) {
  if (capacity == span.capacity)
    return span;
  const Span piece = Span::of(span.valid, capacity, index);
  return {span.start + piece.start, piece.valid, capacity};
}

/// Calls `visit` for each piece of a span, in a loop unless there is only one.
void forEachPiece(const Builder &builder, llvm::StringRef name, const Span &span, Sym capacity,
                  llvm::function_ref<void(const Builder &, const Span &)> visit) {
  if (provablyLessOrEqual(span.valid, capacity))
    return visit(builder, pieceOf(span, capacity, 0));
  Op *loop = builder.loop(name, 0, ceilDiv(span.valid, capacity));
  visit(builder.into(loop->body()), pieceOf(span, capacity, *loop->variable));
}

class ProductGrid {
public:
  ProductGrid(const Op &nest, const MatmulTile &tile)
      : nest(nest), matmul(*matmulOf(nest)), tile(tile), cols(NestOp(nest).extent().size() - 1),
        rows(cols - 1), depth(matmul.operands[Left]->type.valid.back()) {}

  void build(const Builder &builder, const TilingContext &context) {
    const auto [body, block] = openBlocks(builder, context);
    if (tile.sumsTogether)
      return buildTiles(body, block);
    for (int side : {Left, Right})
      if ((side == Left ? tile.tilesAcross : tile.tilesDown) > 1 &&
          provablyLessOrEqual(depth, tile.loadDepth(side)))
        load(body, side, block, Span::of(depth, tile.loadDepth(side), 0));
    Spans spans = block;
    forEachPiece(
        body, "down", block[rows], tile.m, [&, &block = block](const Builder &row, const Span &down) {
          forEachPiece(row, "across", block[cols], tile.n, [&](const Builder &one, const Span &across) {
            std::tie(spans[rows], spans[cols]) = std::pair(down, across);
            buildTiles(one, spans);
          });
        });
  }

private:
  struct Loaded {
    Value *tile = nullptr;
    Spans spans;
  };
  /// An output tile. At the edge of the result, some of a block's do not exist.
  struct Total {
    Value *variable;
    Spans spans;
    Sym exists;
  };

  std::pair<Builder, Spans> openBlocks(const Builder &builder, const TilingContext &context) const {
    const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
    Syms sizes(extent.size(), 1), counts;
    sizes[rows] = tile.m * tile.tilesDown;
    sizes[cols] = tile.n * tile.tilesAcross;
    for (auto [whole, size] : llvm::zip(extent, sizes))
      counts.push_back(ceilDiv(whole, size));
    if (tile.rowsFirst)
      std::swap(counts[rows], counts[cols]);
    auto [body, position] = openGrid(builder, nest, counts, context);
    if (tile.rowsFirst)
      std::swap(position[rows], position[cols]);
    Spans spans;
    for (auto [whole, size, index] : llvm::zip(extent, sizes, position))
      spans.push_back(Span::of(whole, size, index));
    return {body, spans};
  }

  int operandCount() const { return static_cast<int>(matmul.operands.size()); }
  int64_t loadDepth(int side) const { return side < FirstScales ? tile.loadDepth(side) : tile.scalesK; }

  Spans spansOf(int side, Spans result, const Span &deep) const {
    const int64_t each = side < FirstScales ? 1 : depthPerScales(operandTypeOf(matmul));
    result[isOnLeft(side) ? cols : rows] = {floorDiv(deep.start, each), floorDiv(deep.valid, each),
                                            floorDiv(deep.capacity, each)};
    return result;
  }
  Type typeOf(DType dtype, const Spans &spans) const {
    return {dtype, {spans[rows].capacity, spans[cols].capacity}, {spans[rows].valid, spans[cols].valid}};
  }

  void load(const Builder &builder, int side, const Spans &result, const Span &deep) {
    const Spans spans = spansOf(side, result, deep);
    loaded[side] = {TileEmitter(builder.like(matmul), spans).tileOf(matmul.operands[side]), spans};
    // An axis of extent 1 is not stretched here: it has the capacity that its partners have.
    loaded[side].tile->type.shape = {spans[rows].capacity, spans[cols].capacity};
  }

  Value *windowOf(const Builder &builder, int side, const Spans &result, const Span &deep) const {
    const auto &[whole, at] = loaded[side];
    const Spans spans = spansOf(side, result, deep);
    const Type type = typeOf(whole->type.dtype, spans);
    if (type.shape == whole->type.shape)
      return whole;
    return builder.value(
        OpKind::Copy, {whole}, type,
        {attr::offsets(Syms{spans[rows].start - at[rows].start, spans[cols].start - at[cols].start})});
  }

  std::vector<Total> declareTotals(const Builder &builder, const Spans &block) const {
    std::vector<Total> totals;
    for (int64_t down = 0; down * tile.m < *block[rows].capacity.constant(); ++down)
      for (int64_t across = 0; across * tile.n < *block[cols].capacity.constant(); ++across) {
        Spans spans = block;
        spans[rows] = pieceOf(block[rows], tile.m, down);
        spans[cols] = pieceOf(block[cols], tile.n, across);
        const Sym exists = logicalAnd(down == 0 ? 1 : lessThan(down * tile.m, block[rows].valid),
                                      across == 0 ? 1 : lessThan(across * tile.n, block[cols].valid));
        if (exists != 0)
          totals.push_back(
              {builder.value(OpKind::Variable, {}, typeOf(matmul.result->type.dtype, spans)), spans, exists});
      }
    return totals;
  }

  static void forEachTotal(const Builder &builder, llvm::ArrayRef<Total> totals,
                           llvm::function_ref<void(const Builder &, const Total &)> visit) {
    for (const Total &total : totals)
      buildEither(builder, total.exists, [&](const Builder &b) { visit(b, total); }, [](const Builder &) {});
  }

  void accumulate(const Builder &builder, const Total &total, const Span &deep) const {
    Value *a = windowOf(builder, Left, total.spans, deep), *b = windowOf(builder, Right, total.spans, deep);
    llvm::SmallVector<Value *> operands{a, b, total.variable};
    for (int side = FirstScales; side < operandCount(); ++side)
      operands.push_back(windowOf(builder, side, total.spans, deep));
    Op *product = builder.op(OpKind::MatmulInto, operands, {attr::first(equalTo(deep.start, 0))});
    if (tile.step != 0)
      product->set(attr::hardwareStep(tile.step));
  }

  /// Walks `deep` in the longest loads of an operand that is not loaded yet, and at last in steps of `k`.
  void walkDepth(const Builder &builder, const Spans &block, llvm::ArrayRef<Total> totals, const Span &deep) {
    int64_t length = tile.k;
    for (int side = 0; side < operandCount(); ++side)
      if (!loaded[side].tile)
        length = std::max(length, loadDepth(side));
    forEachPiece(
        builder, "depth", deep, length == 0 ? depth : length, [&](const Builder &b, const Span &piece) {
          for (int side = 0; side < operandCount(); ++side)
            if (!loaded[side].tile && loadDepth(side) == length)
              load(b, side, block, piece);
          if (length > tile.k)
            return walkDepth(b, block, totals, piece);
          forEachTotal(b.like(matmul), totals,
                       [&](const Builder &each, const Total &total) { accumulate(each, total, piece); });
        });
  }

  void buildTiles(const Builder &builder, const Spans &block) {
    const std::vector<Total> totals = declareTotals(builder.like(matmul), block);
    walkDepth(builder, block, totals, {0, depth, depth});
    Region stores;
    llvm::copy_if(nest.body(), std::back_inserter(stores), [](const Op *op) { return !op->result; });
    forEachTotal(builder, totals, [&](const Builder &each, const Total &total) {
      TileEmitter epilogue(each, total.spans);
      epilogue.provide(matmul.result, total.variable);
      epilogue.store(stores);
    });
  }

  const Op &nest, &matmul;
  const MatmulTile &tile;
  size_t cols, rows;
  Sym depth;
  std::array<Loaded, 4> loaded;
};

} // namespace

void buildProductGrid(const Builder &builder, const Op &nest, const MatmulTile &tile,
                      const TilingContext &context) {
  ProductGrid(nest, tile).build(builder, context);
}

} // namespace ptoc
