#include "IR/Nz.h"
#include "IR/Scales.h"
#include "Target/Ascend/Lower/Select/Selector.h"

namespace ptoc::ascend {
namespace {

/// The window of a load or store, with the axes of the tile that holds a value of type `type`.
Window windowOf(const Op &access, Value *buffer, const Type &type) {
  const llvm::ArrayRef<Sym> strides = StridedOp(access).strides();
  if (isColumn(type))
    return {buffer, StridedOp(access).offset(), 0, strides[0]};
  return {buffer, StridedOp(access).offset(), strides[0], strides[1]};
}

/// Whether one DMA can take lines of `length` that are `stride` apart.
Sym isDmaStride(Sym stride, Sym length, int64_t most) {
  return logicalAnd(lessOrEqual(length, stride), lessOrEqual(stride, most));
}

/// The loads of a loop's trips then need not wait for one another.
void markApart(Op *load, Sym index) {
  if (!index.isConstant() && opcodeOf(*load) != isa::Opcode::StoreVec)
    load->set(attr::apart(index));
}

Type paddedForCube(Type type) {
  const int64_t granule = cubeGranule(type.dtype);
  type.shape = {roundUp(rowsOf(type), granule), roundUp(colsOf(type), granule)};
  return type;
}

} // namespace

Op *Selector::dma(Opcode opcode, Value *tile, Value *buffer, Sym offset, Sym stride) {
  return issue(builder, opcode, {tile, buffer}, {attr::offset(offset), attr::stride(stride)});
}

void Selector::transferRows(Opcode opcode, Value *tile, const Window &window) {
  const Type &type = tile->type;
  const Sym rows = type.valid[0], cols = type.valid[1];
  const int64_t longest = std::min<int64_t>(INT32_MAX, UINT32_MAX / sizeOf(type.dtype));
  const Sym isOneDma =
      rows == 1 || rowsOf(type) > isa::MaxDmaLines ? 0 : isDmaStride(window.rowStride, cols, longest);
  when(
      isOneDma, [&] { dma(opcode, tile, window.buffer, window.offset, window.rowStride); },
      [&] {
        loop("row", rows, [&](Sym row) {
          markApart(dma(opcode, rowOf(tile, row), window.buffer, window.offset + row * window.rowStride,
                        colsOf(type)),
                    rowsOf(type) == 1 ? 0 : row);
        });
      });
}

Value *Selector::declareTurned(const Value *tile, bool isDestination) {
  const Type &type = tile->type;
  const int64_t block = isa::BlockBytes / sizeOf(type.dtype);
  const int64_t pitch = roundUp(rowsOf(type), isDestination ? std::max(block, isa::FractalLines) : block);
  return declare({type.dtype, {type.shape[1], pitch}, {type.valid[1], type.valid[0]}, Memory::UB}, "turned");
}

void Selector::transpose(Value *to, Value *from) {
  const Type &type = from->type;
  if (isa::infoOf(Opcode::Transpose).accepts(type.dtype)) {
    emit(Opcode::Transpose, {to, from});
    return;
  }
  remark("i64 elements that are not contiguous in memory are moved on the scalar unit");
  loop("row", type.valid[0], [&](Sym row) {
    loop("col", type.valid[1], [&](Sym col) {
      const Sym element =
          *emit(Opcode::GetValue, {from}, {attr::args(Syms{row * colsOf(type) + col})})->variable;
      emit(Opcode::SetValue, {to}, {attr::args(Syms{col * colsOf(to->type) + row, element})});
    });
  });
}

/// For a tile whose columns are contiguous in GM, as those of a single row always are.
void Selector::transferTurned(Opcode opcode, Value *tile, const Window &window) {
  const bool stores = opcode == Opcode::StoreVec;
  Value *turned = declareTurned(tile, stores);
  if (stores)
    transpose(turned, tile);
  transferRows(opcode, turned, {window.buffer, window.offset, window.colStride, 1});
  if (!stores)
    transpose(tile, turned);
}

void Selector::transfer(Opcode opcode, Value *tile, const Window &window) {
  const Sym rows = tile->type.valid[0], cols = tile->type.valid[1];
  if (window.colStride == 1 || cols == 1)
    return transferRows(opcode, tile, window);
  if (window.rowStride == 1)
    return transferTurned(opcode, tile, window);
  remark("neither the rows nor the columns of this access are contiguous, so each element is a DMA line");
  loop("row", rows, [&](Sym row) {
    transferTurned(opcode, rowOf(tile, row),
                   {window.buffer, window.offset + row * window.rowStride, 1, window.colStride});
  });
}

void Selector::loadWithGaps(Value *tile, const Window &window, int64_t stride) {
  const Type &type = tile->type;
  const Sym rows = type.valid[0], cols = type.valid[1];
  Value *run =
      declare({type.dtype, {type.shape[0], 2 * colsOf(type)}, {rows, 2 * cols - 1}, Memory::UB}, "run");
  if (stride > 2)
    loadWithGaps(run, window, stride / 2);
  else
    transferRows(Opcode::LoadVec, run, window);
  // The padding of each row is picked from too, so that all rows take one instruction.
  const auto flat = [&](Value *whole) {
    const int64_t pitch = colsOf(whole->type);
    return alias(whole, {sizeOf(type.dtype) == 2 ? DType::I16 : DType::I32,
                         {1, rowsOf(type) * pitch},
                         {1, rows * pitch},
                         Memory::UB});
  };
  emit(Opcode::EvenLanes, {flat(tile), flat(run)});
}

void Selector::selectLoad(const Op &op) {
  const Type &type = op.result->type;
  const Window window = windowOf(op, op.operands[0], type);
  const int64_t stride = window.colStride.constant().value_or(0);
  Value *tile = declareResult(op);
  if (LoadOp(op).gaps() && colsOf(type) > 1 && (stride == 2 || stride == 4) &&
      llvm::is_contained({2, 4}, sizeOf(type.dtype)))
    loadWithGaps(tile, window, stride);
  else
    transfer(Opcode::LoadVec, tile, window);
}

void Selector::selectStore(const Op &op) {
  Value *x = op.operands[0], *buffer = op.operands[1];
  Type type = x->type;
  type.valid = Syms(ExtentOp(op).extent());
  if (type.memory == Memory::UB)
    return transfer(Opcode::StoreVec, stretched(x, type), windowOf(op, buffer, type));
  Value *total = tileOf(x);
  const Sym stride = type.valid[0] == 1 ? total->type.shape[1] : StridedOp(op).strides()[0];
  Op *store = dma(Opcode::StoreAcc, withValid(total, type.valid[0], type.valid[1]), buffer,
                  StridedOp(op).offset(), stride);
  if (type.dtype != total->type.dtype)
    store->set(attr::dtype(type.dtype));
}

void Selector::fillWithZeros(Value *tile) {
  const int64_t words = bytesOf(tile->type) / sizeOf(DType::I32);
  emit(Opcode::Fill, {alias(tile, Type::whole(DType::I32, {1, words}, Memory::UB))}, {attr::args(Syms{0})});
}

void Selector::selectIndexedLoad(const Op &op) {
  const Type &result = op.result->type;
  Value *index = op.operands[1];
  const bool isSplat = spreadOf(index, result) == Spread::Splat, skips = IndexedOp(op).skip().has_value();
  Value *indices = isSplat ? nullptr : tileOf(index), *tile = declareResult(op);
  const Window window = windowOf(op, op.operands[0], result);

  // Calls `load` with the offset of the tile's element at `row` and `col`, unless that is skipped.
  const auto lookUp = [&](Sym row, Sym col, llvm::function_ref<void(Sym)> load) {
    Sym position = isSplat ? FullOp(index->definer).value() : 0;
    if (!isSplat) {
      const Sym own = isColumn(index->type)      ? (isColumn(result) ? col : row)
                      : colsOf(index->type) == 1 ? 0
                      : rowsOf(index->type) == 1 ? col
                                                 : row * colsOf(indices->type) + col;
      position = *emit(Opcode::GetValue, {indices}, {attr::args(Syms{own}), attr::dtype(index->type.dtype)})
                      ->variable;
    }
    when(skips ? logicalNot(equalTo(position, *IndexedOp(op).skip())) : 1, [&] {
      load(window.offset + row * window.rowStride + col * window.colStride + position * IndexedOp(op).step());
    });
  };

  const bool byRows = isIndexedByRows(op);
  if (!byRows)
    remark(result.dtype == DType::I64
               ? "this gather of i64 has an index for each element, so it takes a DMA for each"
               : "this gather takes a DMA for each element wherever its indices lie far apart");
  if (byRows && skips)
    fillWithZeros(tile);
  // One index for the whole tile, as in a page of a cache.
  if (byRows && !isColumn(result) && rowsOf(index->type) == 1 && colsOf(index->type) == 1)
    return lookUp(0, 0, [&](Sym offset) {
      transfer(Opcode::LoadVec, tile, {window.buffer, offset, window.rowStride, window.colStride});
    });
  loop("row", tile->type.valid[0], [&](Sym row) {
    Value *line = rowOf(tile, row);
    if (byRows)
      return lookUp(row, 0, [&](Sym offset) {
        if (window.colStride == 1 && line != tile)
          markApart(dma(Opcode::LoadVec, line, window.buffer, offset, colsOf(line->type)), row);
        else
          transfer(Opcode::LoadVec, line, {window.buffer, offset, 0, window.colStride});
      });
    // A DMA fills whole blocks, so each element gets a row to itself first.
    Value *turned = declareTurned(line, false);
    if (skips)
      fillWithZeros(turned);
    loop("col", line->type.valid[1], [&](Sym col) {
      lookUp(row, col, [&](Sym offset) {
        markApart(dma(Opcode::LoadVec, rowOf(turned, col), window.buffer, offset, 1), col);
      });
    });
    transpose(line, turned);
  });
}

Value *Selector::declareOnCube(const Op &op) {
  const Type &type = op.result->type;
  return declare(paddedForCube(type), nameOf(type.memory), isa::Layout::Fractal);
}

Value *Selector::declareCubeOperand(const Op &load, int across, bool isFilledInPieces) {
  Type storage = paddedForCube(load.result->type);
  // A tile that starts at a later line overhangs this one by less than a panel.
  if (isFilledInPieces)
    storage.shape[1 - across] = storage.shape[1 - across] + cubeGranule(storage.dtype);
  Value *tile = declare(storage, "load", across == 0 ? isa::Layout::NZ : isa::Layout::ZN);
  return tiles[load.result] = tile;
}

Op *Selector::loadLines(const Op &load, int across, Sym first, Sym lines, Sym offset, Sym stride) {
  Type piece = paddedForCube(load.result->type);
  piece.valid[across] = lines;
  return dma(Opcode::LoadMat, alias(tiles.at(load.result), piece, first * isa::BlockBytes), load.operands[0],
             offset, stride);
}

void Selector::loadPagedOperand(const Op &op) {
  const LoadPagedOp load(op);
  const Type &type = op.result->type;
  const int across = load.strides()[1] == 1 ? 0 : 1;
  if (load.strides()[across] != load.pitch() || load.strides()[1 - across] != 1 ||
      !provablyLessOrEqual(load.spacing(), isa::MaxL1Stride))
    refuse(op, "needs the strides 1 and its pitch, and lines that one DMA can take");
  declareCubeOperand(op, across, true);
  const Sym lines = type.valid[across], firstLine = floorDiv(load.offset(), load.pitch());
  const Sym skew = floorMod(firstLine, load.page()),
            start = load.base() + floorMod(load.offset(), load.pitch());
  loop("page", ceilDiv(skew + lines, load.page()), [&](Sym page) {
    const Sym entry =
        *builder
             .binder(OpKind::LoadScalar, "entry", {load.table()},
                     {attr::offset(floorDiv(firstLine, load.page()) + page), attr::dtype(load.dtype())})
             ->variable;
    const Sym pageStart = page * load.page() - skew, first = min(max(pageStart, 0), type.shape[across]);
    const Sym offset = start + entry * load.step() + max(-pageStart, 0) * load.spacing();
    markApart(
        loadLines(op, across, first, min(lines, pageStart + load.page()) - first, offset, load.spacing()),
        page);
  });
}

void Selector::loadNzOperand(const Op &op) {
  const LoadNzOp load(op);
  const Type &type = op.result->type;
  const int across = load.strides()[1] == 1 ? 0 : 1;
  const int64_t width = nzPanelWidth(type.dtype);
  if (load.strides()[across] != load.pitch() || load.strides()[1 - across] != 1 ||
      !provablyDivisible(load.offset(), width))
    refuse(op, "needs the strides 1 and its pitch, and an offset of whole panels");
  Value *tile = declareCubeOperand(op, across, false);
  // A tile whose lines are columns has the same bytes as its transpose in NZ. GM has the padding too.
  Type boxes = tile->type;
  boxes.shape = {boxes.shape[across], boxes.shape[1 - across]};
  boxes.valid = {ceilDiv(type.valid[across], NzRows) * NzRows,
                 ceilDiv(type.valid[1 - across], width) * width};
  const Sym line = floorDiv(load.offset(), load.pitch());
  const Sym offset = load.base() + floorDiv(line, load.page()) * load.step() +
                     floorMod(load.offset(), load.pitch()) * load.page() +
                     floorMod(line, load.page()) * width;
  dma(Opcode::LoadPanels, alias(tile, boxes, 0, isa::Layout::NZ), op.operands[0], offset,
      load.page() * width);
}

void Selector::loadCubeOperand(const Op &op) {
  const Type &type = op.result->type;
  const llvm::ArrayRef<Sym> strides = StridedOp(op).strides();
  const auto isContiguous = [&](int axis) {
    return type.shape[axis] == 1 || type.valid[axis] == 1 || strides[axis] == 1;
  };
  // The axis along which lines follow one another.
  const int across = strides[1] == 1 || (isContiguous(1) && strides[0] != 1) ? 0 : 1;
  if (!isContiguous(1 - across))
    refuse(op, "needs a stride of 1 on one axis");
  const Sym lines = type.valid[across], length = type.valid[1 - across],
            stride = lines == 1 ? length : strides[across];
  if (type.dtype == DType::I16) {
    scaleLoads[op.result] = dma(Opcode::LoadLeftScales, declareCubeOperand(op, across, false), op.operands[0],
                                StridedOp(op).offset(), stride);
    return;
  }
  const Sym isOneDma = isDmaStride(stride, length, isa::MaxL1Stride);

  Value *tile = declareCubeOperand(op, across, isOneDma != 1);
  when(
      isOneDma, [&] { dma(Opcode::LoadMat, tile, op.operands[0], StridedOp(op).offset(), stride); },
      [&] {
        loop("line", lines, [&](Sym line) {
          markApart(loadLines(op, across, line, 1, StridedOp(op).offset() + line * stride, length), line);
        });
      });
}

void Selector::selectCopy(const Op &op) {
  const Type &type = op.result->type;
  Value *source = tileOf(op.operands[0]);
  if (type.memory != Memory::UB && type.dtype == DType::I16)
    return; // Scales are extracted once their operand is.
  if (type.memory != Memory::UB) {
    Value *window = declareOnCube(op);
    emit(type.memory == Memory::L0A ? Opcode::ExtractLeft : Opcode::ExtractRight, {window, source},
         {attr::args(WindowOp(op).offsets())});
    tiles[op.result] = window;
    return;
  }
  if (rowsOf(type) != 1 || WindowOp(op).offsets()[1] != 0 || isColumn(op.operands[0]->type))
    refuse(op, "takes only one whole row of a tile in UB");
  tiles[op.result] = rowOf(source, WindowOp(op).offsets()[0]);
}

void Selector::extractScales(Value *operand, const Value *scales) {
  const Op &window = *scales->definer;
  if (window.kind != OpKind::Copy || !scaleLoads.contains(window.operands[0]))
    refuse(window, "must be a 'copy' of loaded scales");
  const bool isLeft = operand->type.memory == Memory::L0A;
  scaleLoads[window.operands[0]]->set(
      attr::instruction(kindOf(isLeft ? Opcode::LoadLeftScales : Opcode::LoadRightScales)));
  emit(isLeft ? Opcode::ExtractLeftScales : Opcode::ExtractRightScales,
       {tileOf(operand), tileOf(window.operands[0])}, {attr::args(WindowOp(window).offsets())});
}

void Selector::selectProduct(const Op &op) {
  for (auto [operand, scales] : llvm::zip(op.operands, scalesOf(op)))
    extractScales(operand, scales);
  const bool isScaled = !scalesOf(op).empty();
  const auto multiply = [&](Opcode opcode) {
    emit(opcode, {tileOf(op.operands[2]), tileOf(op.operands[0]), tileOf(op.operands[1])});
  };
  when(
      MatmulIntoOp(op).first(), [&] { multiply(isScaled ? Opcode::ScaledMatmul : Opcode::Matmul); },
      [&] { multiply(isScaled ? Opcode::ScaledMatmulAcc : Opcode::MatmulAcc); });
}

} // namespace ptoc::ascend
