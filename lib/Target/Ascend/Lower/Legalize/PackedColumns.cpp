// A tile whose short columns follow one another in GM is one run of memory. It is copied as one row and
// rearranged in UB, where a transposition would take a DMA line and a step for each column.
#include "Target/Ascend/Lower/Legalize/Expander.h"

namespace ptoc::ascend {
namespace {

Type asOneRow(const Type &tile) { return {tile.dtype, {1, product(tile.shape)}, {1, product(tile.valid)}}; }

} // namespace

bool hasPackedColumns(const Type &tile, llvm::ArrayRef<Sym> strides) {
  constexpr int64_t MostRows = 16, FewestCols = 64, MostElements = 1 << 16;
  const int64_t rows = rowsOf(tile);
  return rows > 1 && rows <= MostRows && colsOf(tile) >= FewestCols && rows * colsOf(tile) <= MostElements &&
         tile.valid[0] == rows && strides[0] == 1 && strides[1] == rows && tile.dtype != DType::I64;
}

// Both find the positions for a whole tile, so that those can be hoisted.

Expr loadPackedColumns(Expander &in, const Op &load) {
  const Type &type = load.result->type, whole = Type::whole(DType::I32, type.shape);
  const Expr run =
      in.wrap(in.builder.value(OpKind::Load, load.operands, asOneRow(type),
                               {attr::offset(StridedOp(load).offset()), attr::strides(Syms{0, 1})}));
  const Expr columnStarts = in.positions(whole, 1) * rowsOf(type);
  return gatherFrom(run, columnStarts + in.positions(whole, 0), type);
}

Expr packColumns(Expr x, const Type &stored) {
  const Type run = asOneRow(stored);
  const Expr places = x.owner->positions(Type::whole(DType::I32, run.shape), 1);
  const Expr col = smallQuotient(places, rowsOf(stored)), row = places - col * rowsOf(stored);
  return gatherFrom(x, row * gatherPitchOf(stored) + col, run);
}

} // namespace ptoc::ascend
