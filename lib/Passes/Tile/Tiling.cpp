// tile: cuts each nest into a grid, whose trips each work on a tile of a size that the target chooses.
//
//   nest extent=[$N] {             grid $tile count=div($N + 1023, 1024) {
//     %0 = load %x                   %0 = load %x offset=1024*$tile
//                                         : f32[1, 1024] valid[1, min(1024, $N - 1024*$tile)]
//     %1 = exp %0          =>        %1 = exp %0
//     store %1, %y                   store %1, %y offset=1024*$tile
//   }                              } touching {
//                                    touch %x write=0
//                                    touch %y write=1
//                                  }
//
// Each `touch` tells the runtime what the whole grid reads or writes. TileVector.cpp and TileMatmul.cpp cut
// the two kinds of nest.
#include "Passes/Tile/Tiling.h"

#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Passes/Tensor/Expand.h"

namespace ptoc {
namespace {

void shareLines(const Builder &builder, const Op &sort, const TargetModel &target) {
  Op *grid = builder.binder(OpKind::Grid, "line", {},
                            {attr::count(SortOp(sort).lines()), attr::core(target.coreFor(false))});
  Op *one = builder.into(grid->body()).op(OpKind::Sort, sort.operands, sort.attrs);
  one->set(attr::lines(1));
  one->set(attr::offset(SortOp(sort).offset() + *grid->variable * SortOp(sort).length() * SortPitch));
  builder.into(grid->regions[1]).op(OpKind::Touch, sort.operands, {attr::write(true)});
}

void tileRegion(Function &kernel, Region &region, const TilingContext &context) {
  rewriteEach(kernel, region, [&](Op &op, Builder builder) {
    builder.hint = {};
    if (op.kind == OpKind::Nest) {
      (matmulOf(op) ? tileMatmulNest : tileVectorNest)(builder, op, context);
      return true;
    }
    if (op.kind == OpKind::Sort && !context.insideTask) {
      shareLines(builder, op, context.target);
      return true;
    }
    const Sym trips = isIndependentLoop(op) ? tripCount(op) : 1;
    for (Region &nested : op.regions)
      tileRegion(kernel, nested,
                 {context.program, context.target, context.diagnostics,
                  context.insideTask || op.kind == OpKind::Grid, context.copies * trips});
    return false;
  });
}

} // namespace

Span Span::of(Sym extent, Sym capacity, Sym index) {
  const Sym start = index * capacity;
  if (capacity == extent || provablyDivisible(extent, *capacity.constant()))
    return {start, capacity, capacity};
  return {start, max(1, min(capacity, extent - start)), capacity};
}

std::pair<Builder, Syms> openGrid(const Builder &builder, const Op &nest, llvm::ArrayRef<Sym> counts,
                                  const TilingContext &context, llvm::ArrayRef<Value *> temporaries) {
  Op *grid = nullptr;
  if (context.insideTask) {
    grid = builder.loop("tile", 0, product(counts));
    grid->set(attr::independent(true));
  } else {
    const Core core = context.target.coreFor(matmulOf(nest) != nullptr);
    grid = builder.binder(OpKind::Grid, "tile", {}, {attr::count(product(counts)), attr::core(core)});
    buildFootprints(builder.into(grid->regions[1]), accessesOf(nest));
    for (Value *buffer : temporaries)
      builder.into(grid->regions[1]).op(OpKind::Touch, {buffer}, {attr::write(true)});
  }
  return {builder.into(grid->body()), delinearize(*grid->variable, counts)};
}

void tileNests(Program &program, Function &kernel, const TargetModel &target, Diagnostics &diagnostics) {
  eraseDeadCode(kernel);
  tileRegion(kernel, kernel.body, {program, target, diagnostics, false});
}

} // namespace ptoc
