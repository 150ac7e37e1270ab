// Stores, and scatters: one plain store after another, which keeps duplicates in order.
#include "Passes/ProvenBound.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Lower/Legalize/Expander.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// The tile that holds `extent` elements of `x`.
Type storedType(Expr x, llvm::ArrayRef<Sym> extent) {
  Type type{x.dtype(), x.type().shape, Syms(extent)};
  for (int axis : {0, 1})
    if (type.shape[axis] == 1)
      type.shape[axis] = std::clamp<int64_t>(provenBoundOf(extent[axis]), 1, INT32_MAX);
  return type;
}

void store(Expr x, const Op &like, Sym offset, Syms extent) {
  Expander &in = *x.owner;
  const Type type = storedType(x, extent);
  Syms strides(StridedOp(like).strides());
  // The block may be unable to prove the bound that the tiler relied on. Pieces need none.
  for (int axis : {1, 0}) {
    const int64_t piece = axis == 1 ? 256 : 16;
    if (type.shape[axis].constant() > LargestTile)
      return in.loop("piece", ceilDiv(extent[axis], piece), [&](Sym index) {
        Syms part = extent;
        part[axis] = max(min(extent[axis] - index * piece, piece), 1);
        store(x, like, offset + index * piece * strides[axis], part);
      });
  }
  x = in.materialize(x, type);
  if (hasPackedColumns(type, strides)) {
    x = packColumns(x, type);
    strides = {0, 1};
    extent = x.type().valid;
  }
  in.builder.op(OpKind::Store, {x.value, like.operands.back()},
                {attr::offset(offset), attr::strides(strides), attr::extent(extent)});
}

class Scatter {
public:
  Scatter(Expander &in, const Op &op)
      : in(in), op(op), x(in.wrap(op.operands[0])), indices(in.wrap(op.operands[1])),
        extent(ExtentOp(op).extent()), strides(StridedOp(op).strides()), skip(IndexedOp(op).skip()),
        byRows(colsOf(indices.type()) == 1 && provablyPositive(strides[1])) {}

  void build(const Region &before) {
    if (!byRows)
      in.remark("this scatter has an index for each element, so it takes a DMA for each");
    if (const int axis = byRows ? 0 : 1; skip && isLongLine(axis)) {
      loadsEachRow = byRows && canLoadRowsLater(before);
      return writeUnskipped(axis);
    }
    in.loop("row", extent[0], [&](Sym row) {
      if (byRows)
        writeUnlessSkipped(row, 0);
      else
        in.loop("col", extent[1], [&](Sym col) { writeUnlessSkipped(row, col); });
    });
  }

private:
  /// Whether all that is to be written lies along `axis`, with many indices.
  bool isLongLine(int axis) const {
    constexpr int64_t ManyIndices = 1024;
    return indices.type().shape[axis].constant() >= ManyIndices && indices.type().shape[1 - axis] == 1 &&
           (byRows || extent[0] == 1);
  }

  /// Whether `x` is a load that would still give the same rows during the scatter.
  bool canLoadRowsLater(const Region &before) const {
    const Op *load = x.value->definer;
    if (load->kind != OpKind::Load || load->operands[0] == op.operands.back())
      return false;
    for (Op *earlier : llvm::reverse(before)) {
      if (earlier == load)
        return true;
      if (earlier->has(trait::JoinsSides) || BufferUses(*earlier).written.contains(load->operands[0]))
        return false;
    }
    return false;
  }

  /// The vector unit finds the next index to write, so the skipped ones cost no step of the scalar unit.
  void writeUnskipped(int axis) {
    Type line = indices.type().withDType(DType::I32);
    line.valid[axis] = extent[axis];
    const Expr isWritten = compute(OpKind::Ne, {in.stretch(indices, line), *skip});
    const Expr pending = in.variable(line);
    in.assign(where(isWritten, in.positions(line, axis), INT32_MAX), pending);
    in.loop("piece", in.reduceAll(convert(isWritten, DType::I32), Reduction::Sum), [&](Sym) {
      const Sym next = max(min(in.reduceAll(pending, Reduction::Min), line.shape[axis] - 1), 0);
      const Sym row = axis == 0 ? next : 0, col = axis == 0 ? 0 : next;
      in.set(pending, row, col, INT32_MAX);
      write(row, col, in.get(indices, row, col));
    });
  }

  void writeUnlessSkipped(Sym row, Sym col) {
    const Sym index = in.get(indices, row, col);
    in.when(skip ? logicalNot(equalTo(index, *skip)) : 1, [&] { write(row, col, index); });
  }

  void write(Sym row, Sym col, Sym index) {
    const Sym offset = StridedOp(op).offset() + dot(strides, {row, col}) + index * IndexedOp(op).step();
    const Syms pieceExtent{1, byRows ? extent[1] : 1};
    Expr piece = pieceAt(row, col);
    if (IndexedOp(op).add())
      piece = in.wrap(in.builder.value(OpKind::Load, {op.operands.back()}, storedType(piece, pieceExtent),
                                       {attr::offset(offset), attr::strides(strides)})) +
              piece;
    store(piece, op, offset, pieceExtent);
  }

  /// A row of `x`, or one element.
  Expr pieceAt(Sym row, Sym col) {
    const Type &type = x.type();
    if (!byRows || colsOf(type) == 1 || constantIn(x.value))
      return in.splat(in.get(x, row, col), type.dtype);
    if (rowsOf(type) == 1)
      return x;
    const Type oneRow{type.dtype, {1, type.shape[1]}, {1, type.valid[1]}};
    if (!loadsEachRow)
      return in.wrap(in.builder.value(OpKind::Copy, {in.materialize(x, type).value}, oneRow,
                                      {attr::offsets(Syms{row, 0})}));
    const StridedOp whole(x.value->definer);
    return in.wrap(in.builder.value(
        OpKind::Load, {whole.buffer()}, oneRow,
        {attr::offset(whole.offset() + row * whole.strides()[0]), attr::strides(whole.strides())}));
  }

  Expander &in;
  const Op &op;
  Expr x, indices;
  llvm::ArrayRef<Sym> extent, strides;
  std::optional<int64_t> skip;
  bool byRows;
  bool loadsEachRow = false; ///< Then the whole of `x` is never in UB.
};

} // namespace

void expandStore(Expander &in, const Op &op) {
  store(in.wrap(op.operands[0]), op, StridedOp(op).offset(), Syms(ExtentOp(op).extent()));
}

void expandScatter(Expander &in, const Op &op, const Region &before) { Scatter(in, op).build(before); }

} // namespace ptoc::ascend
