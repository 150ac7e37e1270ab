#include "IR/Cloner.h"
#include "Passes/Access.h"
#include "Passes/Nest.h"
#include "Passes/Tiling.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// A batch that shares its right operand is one taller product, if its rows are evenly spaced.
void foldBatchIntoRows(Op &nest) {
  const Op &matmul = *matmulOf(nest);
  for (int rows = matmul.result->type.rank() - 2; rows > 0; --rows) {
    Op &left = *matmul.operands[0]->definer, &right = *matmul.operands[1]->definer;
    const Sym height = nest.list("extent")[rows];
    const bool foldable = llvm::all_of(accessesOf(nest), [&](const Access &access) {
      if (access.op == &right)
        return access.strides[rows - 1] == 0;
      return access.strides[rows - 1] != 0 &&
             (height == 1 || access.strides[rows - 1] == access.strides[rows] * height);
    });
    if (!foldable || left.list("strides").back() != 1)
      return;
    const Sym depth = right.result->type.shape[rows];
    for (Op *op : nest.body())
      if (op != &right && op->find("strides") && height == 1) {
        Syms strides(op->list("strides"));
        strides[rows] = strides[rows - 1];
        op->set({"strides", strides});
      }
    mergeAxes(nest, rows - 1);
    right.result->type.shape[rows - 1] = right.result->type.valid[rows - 1] = depth;
  }
}

/// With no depth the product is zero, and what remains is vector work.
void buildEmptyProduct(const Builder &builder, const Op &nest, const TilingContext &context) {
  Region scratch;
  Op *zeros = builder.into(scratch).op(OpKind::Nest, {}, nest.attrs);
  const Builder body = builder.into(zeros->body());
  const Op &matmul = *matmulOf(nest);
  Cloner cloner;
  cloner.map(matmul.result, body.splat(0, matmul.result->type.dtype, matmul.result->type.rank()));
  for (const Op *op : nest.body())
    if (op != &matmul && !llvm::is_contained(matmul.operands, op->result))
      cloner.clone(body, *op);
  // Vector nests have no axes of extent 1.
  llvm::SmallVector<int> longAxes;
  for (auto [axis, size] : llvm::enumerate(nest.list("extent")))
    if (size != 1)
      longAxes.push_back(static_cast<int>(axis));
  remapAxes(*zeros, longAxes.empty() ? llvm::ArrayRef(UnitAxis) : longAxes);
  tileVectorNest(builder, *zeros, context);
}

void buildProduct(const Builder &builder, const Op &nest, const TilingContext &context) {
  const Op &matmul = *matmulOf(nest);
  const Value *left = matmul.operands[0], *right = matmul.operands[1];
  const llvm::ArrayRef<Sym> extent = nest.list("extent");
  const size_t cols = extent.size() - 1, rows = cols - 1;
  const Sym depth = left->type.valid.back();
  const MatmulTile tile = context.target.matmulTile({nest, left->type.dtype, product(extent.drop_back(2)),
                                                     extent[rows], depth, extent[cols], context.insideTask},
                                                    context.diagnostics);

  Syms counts(extent);
  counts[rows] = ceilDiv(extent[rows], tile.m);
  counts[cols] = ceilDiv(extent[cols], tile.n);
  if (tile.rowsFirst)
    std::swap(counts[rows], counts[cols]);
  auto [body, position] = openGrid(builder, nest, counts, context);
  if (tile.rowsFirst)
    std::swap(position[rows], position[cols]);
  Spans spans;
  for (size_t axis = 0; axis <= cols; ++axis)
    spans.push_back(Span::of(extent[axis],
                             axis == rows   ? tile.m
                             : axis == cols ? tile.n
                                            : 1,
                             position[axis]));

  const Type totalType{matmul.result->type.dtype,
                       {spans[rows].capacity, spans[cols].capacity},
                       {spans[rows].valid, spans[cols].valid}};
  Value *total = body.like(matmul).value(OpKind::Variable, {}, totalType);
  Builder step = body.like(matmul);
  Sym stepIndex = 0;
  if (tile.k != 0 && !provablyLessOrEqual(depth, tile.k)) {
    Op *loop = body.loop("depth", 0, ceilDiv(depth, tile.k));
    step = step.into(loop->body());
    stepIndex = *loop->variable;
  }
  const auto loadOperand = [&](const Value *operand, size_t depthAxis) {
    Spans own = spans;
    own[depthAxis] = Span::of(depth, tile.k == 0 ? depth : tile.k, stepIndex);
    Value *loaded = TileEmitter(step, own).tileOf(operand);
    // An axis of extent 1 is not stretched here: it has the capacity that its partners have.
    loaded->type.shape = {own[rows].capacity, own[cols].capacity};
    return loaded;
  };
  Value *a = loadOperand(left, cols), *b = loadOperand(right, rows);
  Op *accumulate = step.op(OpKind::MatmulInto, {a, b, total}, {{"first", equalTo(stepIndex, 0)}});
  if (tile.step != 0)
    accumulate->set({"step", tile.step});

  TileEmitter epilogue(body, spans);
  epilogue.provide(matmul.result, total);
  Region stores;
  llvm::copy_if(nest.body(), std::back_inserter(stores), [](const Op *op) { return !op->result; });
  epilogue.store(stores);
}

} // namespace

void tileMatmulNest(const Builder &builder, Op &nest, const TilingContext &context) {
  if (llvm::is_contained(nest.list("extent"), Sym(0)))
    return;
  foldBatchIntoRows(nest);
  buildEither(
      builder, lessThan(0, matmulOf(nest)->operands[0]->type.valid.back()),
      [&](const Builder &b) { buildProduct(b, nest, context); },
      [&](const Builder &b) { buildEmptyProduct(b, nest, context); });
}

} // namespace ptoc
