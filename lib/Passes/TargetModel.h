#pragma once

#include "Passes/Pass.h"

#include <array>

namespace ptoc {

struct VectorTile {
  int64_t rows, cols;
  bool operator==(const VectorTile &) const = default;
};

/// A vector nest as the tiler sees it: at least two axes, of which the last two are a tile's rows and
/// columns.
struct VectorWork {
  const Op &nest;
  Sym outer;      ///< The product of the other extents.
  Sym rows, cols; ///< Use `range()` for bounds.
  /// The axis that one core must walk in order, as it is reduced or scattered along.
  enum class Sweep : uint8_t { None, Rows, Cols } sweep;
  bool insideTask; ///< The nest is part of a larger task, so splitting it adds no parallelism.
  /// A throwaway function with the grids that a tile would give, for a target that must know what they need.
  /// With `spansColumns`, only those that run when the tile spans the columns.
  std::function<std::unique_ptr<Function>(VectorTile, bool spansColumns)> sketch;
};

/// A matmul nest: `batch` products of [m, k] by [k, n].
struct MatmulWork {
  const Op &nest;
  DType operandType;
  Sym batch, m, k, n;
  bool insideTask;
  Sym copies = 1; ///< How many trips of the loops around the nest can run side by side.
};

struct MatmulTile {
  int64_t m, n;
  int64_t k;              ///< The depth of one pair of loads; 0 for all of it.
  int64_t step = 0;       ///< Passed on as `step` of `matmul_into` unless 0.
  bool rowsFirst = false; ///< Neighbouring trips of the grid share their columns, not their rows.

  /// For the left and the right operand: a multiple of `k` to load at once instead; else 0.
  std::array<int64_t, 2> deeperK = {};
  /// The tiles of one trip of the grid. They share the load of an operand that spans the depth.
  int64_t tilesDown = 1, tilesAcross = 1;
  int64_t scalesK = 0;       ///< The depth whose scales are loaded at once: a multiple of both `loadDepth`s.
  bool sumsTogether = false; ///< They advance through the depth together, so they share every load.
  /// Unless 0, products of this depth run side by side and are then added in order. The rest is unused.
  int64_t splitK = 0;

  int64_t loadDepth(int operand) const { return std::max(k, deeperK[operand]); }
};

/// What the target-independent passes ask of a target.
class TargetModel {
public:
  virtual ~TargetModel() = default;

  virtual llvm::StringRef name() const = 0;
  /// The core that runs a nest.
  virtual Core coreFor(bool isMatmul) const = 0;
  /// Whether it has many vector cores, which copy runs of memory to the chip and work along rows.
  virtual bool isDevice() const { return false; }
  /// Whether one task can hold whole loops of matmuls and vector work, with private temporaries.
  virtual bool runsLoopsInTasks() const = 0;
  /// Whether this elementwise operation can be applied to a product on its way to memory.
  virtual bool fusesIntoMatmul(const Op &op) const = 0;
  /// Whether one operand of an `f32` product may stay `f16`, `bf16` or `i8` in memory.
  virtual bool widensMatmulOperands() const { return false; }
  /// Whether it multiplies `f8e4m3` and `f8e5m2` as they are, and takes the scales of IR/Scales.h.
  virtual bool multipliesNarrowFloats() const { return false; }
  /// Whether its blocks may hold `cumsum` and `sort`. If not, they are written with simpler operations.
  virtual bool scansAndSorts() const { return false; }
  /// Whether it has instructions for a `sort` of `f32` keys, outside any task. It shares a long line among
  /// its cores.
  virtual bool hasSortUnit() const { return false; }
  /// The most operations in one fused nest.
  virtual size_t largestNest() const = 0;

  /// One or more tiles, by increasing `cols`. At run time the first that spans the columns is used, else the
  /// last. `hint` is the user's wish; the tiler warns if the last tile is smaller or larger than that.
  /// A tile's `rows` or `cols` must be 1 where that extent is the constant 1.
  virtual std::vector<VectorTile> vectorTiles(const VectorWork &work,
                                              std::optional<VectorTile> hint) const = 0;
  /// When the cores should share a reduced axis that takes several tiles. That changes no result.
  virtual Sym sharesSweep(const VectorWork &, VectorTile) const { return 0; }
  /// Warns through `diagnostics` if it adjusts the product's hint.
  virtual MatmulTile matmulTile(const MatmulWork &work, Diagnostics &diagnostics) const = 0;
  virtual bool honoursHints() const = 0;

  /// The target's own passes: on the Tensor Graph, before fusion, before tiling, after it, and after
  /// partitioning.
  virtual Pipeline tensorPasses() const { return {}; }
  virtual Pipeline passesBeforeFusion() const { return {}; }
  virtual Pipeline nestPasses() const { return {}; }
  virtual Pipeline tilePasses() const = 0;
  virtual Pipeline blockPasses() const = 0;
};

} // namespace ptoc
