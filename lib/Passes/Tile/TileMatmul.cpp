#include "IR/Scales.h"
#include "Passes/Nest/Access.h"
#include "Passes/Nest/EmptyProduct.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Tile/Device.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// A batch that shares its right operand is one taller product, if its rows are evenly spaced and the
/// epilogue does not ask for their positions.
void foldBatchIntoRows(Op &nest) {
  const Op &matmul = *matmulOf(nest);
  for (int rows = matmul.result->type.rank() - 2; rows > 0 && scalesOf(matmul).empty(); --rows) {
    Op &left = *matmul.operands[0]->definer, &right = *matmul.operands[1]->definer;
    const Sym height = NestOp(nest).extent()[rows];
    const bool foldable = llvm::all_of(accessesOf(nest), [&](const Access &access) {
      if (access.op == &right)
        return access.strides[rows - 1] == 0;
      return access.strides[rows - 1] != 0 &&
             (height == 1 || access.strides[rows - 1] == access.strides[rows] * height);
    });
    // In the format NZ, the rows of one matrix do not follow those of another.
    if (!foldable || left.kind == OpKind::LoadNz || StridedOp(left).strides().back() != 1 ||
        isSingledOut(nest, rows - 1) || isSingledOut(nest, rows))
      return;
    const Sym depth = right.result->type.shape[rows];
    for (Op *op : nest.body())
      if (op != &right && op->has(trait::Strided) && height == 1) {
        Syms strides(StridedOp(op).strides());
        strides[rows] = strides[rows - 1];
        op->set(attr::strides(strides));
      }
    mergeAxes(nest, rows - 1);
    right.result->type.shape[rows - 1] = right.result->type.valid[rows - 1] = depth;
  }
}

Syms prepended(Sym first, llvm::ArrayRef<Sym> rest) {
  Syms list{first};
  llvm::append_range(list, rest);
  return list;
}

/// Cuts the depth of a product into pieces, whose products meet in GM and are added there. That gives work to
/// idle cores, and keeps a very deep sum from drifting.
class DepthSplitter {
public:
  DepthSplitter(const Builder &builder, const Op &nest, const MatmulTile &tile, Sym piece,
                const TilingContext &context)
      : builder(builder), nest(nest), matmul(*matmulOf(nest)), extent(NestOp(nest).extent()), tile(tile),
        piece(piece), depth(matmul.operands[0]->type.valid.back()), context(context),
        partials(builder.alloc(matmul.result->type.dtype, prepended(ceilDiv(depth, piece), extent))) {
    for (size_t axis = 0; axis <= extent.size(); ++axis)
      strides.push_back(product(extent.drop_front(axis)));
  }

  void build() const {
    const Sym count = floorDiv(depth, piece), rest = floorMod(depth, piece);
    multiply(builder, 0, count, piece);
    buildEither(
        builder, lessThan(0, rest), [&](const Builder &b) { multiply(b, count, 1, rest); },
        [](const Builder &) {});
    add();
  }

private:
  /// The pieces from `first` on are one batch.
  void multiply(const Builder &at, Sym first, Sym count, Sym length) const {
    Region scratch;
    const Syms batched = prepended(count, extent);
    Op *part = builder.into(scratch).op(OpKind::Nest, {}, {attr::extent(batched)});
    const Builder body = builder.into(part->body());
    const auto load = [&](const Value *operand, size_t depthAxis, int64_t depthOfEach) {
      const Op &whole = *operand->definer;
      const Sym stride = StridedOp(whole).strides()[depthAxis] * floorDiv(piece, depthOfEach);
      Syms shape = operand->type.valid;
      shape[depthAxis] = floorDiv(length, depthOfEach);
      Value *pieces = body.like(whole).value(
          whole.kind, whole.operands, Type::whole(operand->type.dtype, prepended(count, shape)), whole.attrs);
      pieces->definer->set(attr::offset(StridedOp(whole).offset() + stride * first));
      pieces->definer->set(attr::strides(prepended(stride, StridedOp(whole).strides())));
      return pieces;
    };
    llvm::SmallVector<Value *> operands;
    for (auto [i, operand] : llvm::enumerate(matmul.operands))
      operands.push_back(load(operand, extent.size() - (isOnLeft(i) ? 1 : 2),
                              i < 2 ? 1 : depthPerScales(operandTypeOf(matmul))));
    Value *total =
        body.like(matmul).value(OpKind::Matmul, operands, Type::whole(partials->type.dtype, batched));
    body.op(OpKind::Store, {total, partials},
            {attr::offset(strides[0] * first), attr::strides(strides), attr::extent(batched)});
    buildProductGrid(at, *part, tile, context);
  }

  void add() const {
    Value *all = nullptr, *total = nullptr;
    Op *sum = epilogueOf(builder, nest, [&](const Builder &body) {
      const Type type = Type::whole(partials->type.dtype, extent);
      all = body.value(OpKind::Load, {partials}, type,
                       {attr::offset(0), attr::strides(llvm::ArrayRef(strides).drop_front())});
      return total = body.value(OpKind::Reduce, {all}, type, {attr::reduction(Reduction::Sum)});
    });
    llvm::SmallVector<int> axes = longAxesOf(nest);
    axes.insert(axes.begin(), UnitAxis);
    remapAxes(*sum, axes);
    all->type.shape[0] = all->type.valid[0] = partials->type.shape[0];
    all->definer->set(attr::strides(prepended(strides[0], StridedOp(all->definer).strides().drop_front())));
    sum->set(attr::extent(all->type.shape));
    for (Op *op : {sum, total->definer})
      op->set(attr::axis(0));
    tileVectorNest(builder, *sum, context);
  }

  const Builder &builder;
  const Op &nest, &matmul;
  llvm::ArrayRef<Sym> extent;
  const MatmulTile &tile;
  Sym piece, depth;
  const TilingContext &context;
  Value *partials;
  Syms strides; ///< Of `partials`.
};

/// A matrix unit adds the products along the depth one after another, in f32, so a deep sum drifts.
struct DriftLimits {
  Sym deepest; ///< A deeper product is cut,
  Sym piece;   ///< into pieces of this depth.
};

DriftLimits driftLimits(llvm::ArrayRef<Sym> extent) {
  constexpr int64_t AccuratePiece = 4096;
  // Deeper than the layers of any usual model, which thus never pay for partial products.
  constexpr int64_t DeepestLayer = 65536;
  // A result this small leaves cores idle, so that cutting it costs nothing.
  constexpr int64_t SmallResult = 4096;
  const Sym isSmall = lessOrEqual(product(extent), SmallResult);
  // With pieces four times as deep as a side is long, the partial products are no larger than the operands.
  const Sym side = max(min(extent.drop_back().back(), extent.back()), 1);
  const Sym piece = min(ceilDiv(4 * side, AccuratePiece) * AccuratePiece, DeepestLayer / 2);
  return {DeepestLayer - isSmall * (DeepestLayer - 2 * AccuratePiece), piece};
}

void buildInTiles(const Builder &builder, const Op &nest, const MatmulTile &tile,
                  const TilingContext &context) {
  const Type &left = matmulOf(nest)->operands[0]->type;
  const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
  // A target that takes the whole depth at once sums it in pieces by itself.
  const bool mayDrift = isFloat(matmulOf(nest)->result->type.dtype) && tile.k != 0 && !context.insideTask;
  const DriftLimits limits = driftLimits(extent);
  const Sym summed = tile.splitK != 0 ? tile.splitK : left.valid.back();
  buildEither(
      builder, mayDrift ? lessThan(limits.deepest, summed) : 0,
      [&](const Builder &b) { DepthSplitter(b, nest, tile, limits.piece, context).build(); },
      [&](const Builder &b) {
        if (tile.splitK != 0)
          DepthSplitter(b, nest, tile, tile.splitK, context).build();
        else
          buildProductGrid(b, nest, tile, context);
      });
}

/// Whether the rows of a narrow product are a size of the call, so that they may leave cores idle.
/// Rows that are read from memory are usually those of one among many products.
bool mayIdleDevice(const MatmulWork &work, const Function &kernel, const TilingContext &context) {
  constexpr int64_t Deep = 512, Narrow = 4096;
  bool isSizeOfCall = !work.m.isConstant();
  forEachVariable(work.m, [&](Sym variable) {
    isSizeOfCall &= llvm::any_of(kernel.parameters, [&](const Parameter &p) { return p.scalar == variable; });
  });
  return isSizeOfCall && isSpreadOverDevice(context) && !matmulOf(work.nest)->cubeHint &&
         work.k.constant() >= Deep && (work.batch * work.n).range().high <= Narrow;
}

void buildProduct(const Builder &builder, const Op &nest, const TilingContext &context) {
  constexpr int64_t FewRows = 64;
  const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
  const MatmulWork work{nest,
                        operandTypeOf(*matmulOf(nest)),
                        product(extent.drop_back(2)),
                        extent.drop_back().back(),
                        matmulOf(nest)->operands[0]->type.valid.back(),
                        extent.back(),
                        context.insideTask,
                        context.copies};
  MatmulTile forFewRows{};
  const bool mayIdle = mayIdleDevice(work, builder.function(), context);
  if (mayIdle) {
    MatmulWork few = work;
    few.m = FewRows;
    forFewRows = context.target.matmulTile(few, context.diagnostics);
  }
  const MatmulTile tile = context.target.matmulTile(work, context.diagnostics);
  const bool sharesBetter =
      mayIdle && (forFewRows.splitK != 0 || 2 * forFewRows.n <= tile.n * tile.tilesAcross);
  buildEither(
      builder, sharesBetter ? lessOrEqual(work.m, FewRows) : 0,
      [&](const Builder &b) { buildInTiles(b, nest, forFewRows, context); },
      [&](const Builder &b) { buildInTiles(b, nest, tile, context); });
}

} // namespace

void tileMatmulNest(const Builder &builder, Op &nest, const TilingContext &context) {
  if (llvm::is_contained(NestOp(nest).extent(), Sym(0)))
    return;
  foldBatchIntoRows(nest);
  buildEither(
      builder, lessThan(0, matmulOf(nest)->operands[0]->type.valid.back()),
      [&](const Builder &b) { buildProduct(b, nest, context); },
      [&](const Builder &b) { tileVectorNest(b, *emptyProductOf(b, nest), context); });
}

} // namespace ptoc
