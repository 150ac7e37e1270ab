#pragma once

// The parts of the `tile` pass.

#include "IR/Builder.h"
#include "Passes/Rewriting.h"
#include "Passes/TargetModel.h"
#include "Passes/Tile/RunningTotal.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {

struct TilingContext {
  Program &program;
  const TargetModel &target;
  Diagnostics &diagnostics;
  bool insideTask;
  Sym copies = 1; ///< As in `MatmulWork`.
};

/// Each builds the grids that do the work of `nest`, which it may rearrange.
void tileVectorNest(const Builder &builder, Op &nest, const TilingContext &context);
void tileMatmulNest(const Builder &builder, Op &nest, const TilingContext &context);

/// For a matmul nest of a depth that is not 0.
void buildProductGrid(const Builder &builder, const Op &nest, const MatmulTile &tile,
                      const TilingContext &context);

/// Leaves a vector nest with as few axes as it can have, at least two, of which the last two suit a tile.
/// Gives the user's hint for that tile.
std::optional<VectorTile> arrangeAxes(Op &nest);

/// A tile's part of one axis of a nest.
struct Span {
  Sym start = 0, valid = 1, capacity = 1;

  /// Tile `index` of an axis of `extent` elements, which is known to reach it.
  static Span of(Sym extent, Sym capacity, Sym index);
};
using Spans = llvm::SmallVector<Span, 4>;

/// Opens a grid with `counts` trips on its axes, or a loop inside a task. Gives a builder for the body, and
/// the trip's position. Beside the nest's own buffers, it may change `temporaries`.
std::pair<Builder, Syms> openGrid(const Builder &builder, const Op &nest, llvm::ArrayRef<Sym> counts,
                                  const TilingContext &context, llvm::ArrayRef<Value *> temporaries = {});

/// Computes the values of a nest on one tile, each when first needed. The last two spans are the tile.
class TileEmitter {
public:
  TileEmitter(const Builder &builder, Spans spans) : builder(builder), spans(std::move(spans)) {}

  void provide(const Value *value, Value *tile) { tiles[value] = tile; }
  /// `total` holds the sum of the tiles before this one. Computing the scan brings it up to date.
  void carry(const Op *scan, RunningTotal total) { carries.try_emplace(scan, total, total.value(builder)); }
  Value *tileOf(const Value *value);
  /// The reduction of this tile's part alone.
  Value *reduceTile(const Op &op);
  /// Computes what all the stores need before the first of them writes.
  void store(llvm::ArrayRef<Op *> stores);

  /// The type of a tile that varies where `extent` is not 1.
  Type typeSpanning(DType dtype, llvm::ArrayRef<Sym> extent) const;

private:
  Value *compute(const Op &op);
  Value *sweptOperand(const Op &op);
  Value *scanTile(const Op &scan);
  Builder::Attrs attrsOfAccess(const Op &access, llvm::ArrayRef<Sym> extent) const;
  Builder at(const Op &op) const;
  int tileAxis(int64_t axis) const { return static_cast<int>(axis + 2 - std::ssize(spans)); }

  Builder builder;
  Spans spans;
  llvm::DenseMap<const Value *, Value *> tiles;
  llvm::DenseMap<const Op *, std::pair<RunningTotal, Value *>> carries; ///< With the sum before this tile.
};

} // namespace ptoc
