#include "Target/Ascend/Isa/Operation.h"

namespace ptoc::isa {
namespace {

bool isExtraction(Form form) { return form == Form::ExtractLeft || form == Form::ExtractRight; }

/// An L1 tile is a series of panels; each holds one block of every line.
Region panelsOf(const BoundTile &bound, int64_t row, int64_t col, int64_t rows, int64_t cols) {
  if (bound.tile->linesAreColumns()) {
    std::swap(row, col);
    std::swap(rows, cols);
  }
  const int64_t pitch = bound.lineCapacity() * BlockBytes, size = bound.elementBytes();
  return {bound.address + col * size / BlockBytes * pitch + row * BlockBytes, rows * BlockBytes,
          ceilDiv(cols * size, BlockBytes), pitch};
}

int64_t fractalProducts(const Operation &operation) {
  const BoundTile &left = operation.tiles[1], &right = operation.tiles[2];
  return ceilDiv(left.rows, FractalLines) * ceilDiv(right.cols, FractalLines) *
         ceilDiv(left.cols * left.elementBytes(), BlockBytes) * (left.type() == DType::F32 ? 2 : 1);
}

int64_t repeatsOf(const Operation &operation) {
  const BoundTile &main = operation.main();
  const int64_t size = std::max(main.elementBytes(), operation.tiles[0].elementBytes());
  const bool isContiguous = main.cols == main.tile->cols && operation.info->cost.perRow == 0;
  return isContiguous ? ceilDiv(main.rows * main.cols * size, RepeatBytes)
                      : main.rows * ceilDiv(main.cols * size, RepeatBytes);
}

int64_t bytesCopiedOnChip(const Operation &operation) {
  const BoundTile &main = operation.main();
  if (extractsScales(operation.info->form)) {
    const auto [rows, cols] = scalesTakenBy(operation);
    return rows * cols * main.elementBytes();
  }
  const int64_t lines =
      isExtraction(operation.info->form) ? roundUp(main.lines(), FractalLines) : main.lines();
  return lines * roundUp(main.lineLength() * main.elementBytes(), BlockBytes);
}

Cost costOfCopy(const Machine &machine, const Operation &operation) {
  const double rate = machine.bytesPerCycle[static_cast<int>(operation.info->cost.path)];
  const auto whole = [](double cycles) { return static_cast<int64_t>(std::ceil(cycles)); };
  if (!operation.usesGm())
    return {0, whole(static_cast<double>(bytesCopiedOnChip(operation)) / rate), 0};

  // Lines that follow one another in GM are one run, if they fill whole blocks on chip.
  Region dma = dmaOf(operation, 0);
  const int64_t dmas = operation.gmRuns() / dma.lines;
  if (dma.pitch == dma.lineBytes && dma.lineBytes % BlockBytes == 0)
    dma = {0, dma.lines * dma.lineBytes};
  const double run = static_cast<double>(roundUp(dma.lineBytes, BlockBytes)) / rate +
                     static_cast<double>(ceilDiv(dma.lineBytes, L2LineBytes)) * machine.requestCycles;
  return {0, dmas * whole(static_cast<double>(dma.lines) * run), machine.gmLatency};
}

} // namespace

Operation::Operation(const Block &block, const Instr &instr, const int64_t *registers)
    : instr(&instr), info(&infoOf(instr.op)), form(&infoOf(info->form)), tiles(), scalars(), gm() {
  for (int i = 0; i < form->tileCount; ++i) {
    const Tile &tile = block.tiles[instr.tiles[i]];
    tiles[i] = {&tile, registers[tile.validRows], registers[tile.validCols], registers[tile.address]};
  }
  for (int i = 0; i < form->scalarCount; ++i)
    scalars[i] = registers[instr.scalars[i]];
  if (!usesGm())
    return;
  gm.offset = registers[instr.gm.offset];
  gm.axes.fill({1, 0});
  std::ranges::transform(instr.gm.axes, gm.axes.end() - instr.gm.axes.size(), [&](GmAxis axis) {
    return BoundGm::Axis{registers[axis.extent], registers[axis.stride]};
  });
}

Region footprintOf(const Operation &operation, int operand) {
  const BoundTile &bound = operation.tiles[operand];
  const Tile &tile = *bound.tile;
  const OperandInfo &info = operation.form->tiles[operand];
  const Form form = operation.info->form;
  if (info.role == Role::Scratch || tile.layout == Layout::Fractal || form == Form::LoadScales ||
      extractsScales(form) || (form == Form::Gather && info.extents == Extents::Other))
    return {bound.address, tile.bytes()};
  if (isExtraction(form)) {
    const Tile &window = *operation.tiles[0].tile;
    return panelsOf(bound, operation.scalars[0], operation.scalars[1], window.rows, window.cols);
  }
  if (tile.memory == Memory::L1)
    return panelsOf(bound, 0, 0, bound.rows, bound.cols);
  if (info.role == Role::Write && info.extents == Extents::Mask)
    return {bound.address, bound.rows * bound.rowPitch()};

  int64_t lineBytes = bound.lineLength() * bound.elementBytes();
  const uint8_t clobbering = WholeBlocks | (bound.elementBytes() == 1 ? BytePairs : 0);
  if (info.role == Role::Write && (operation.info->traits & clobbering))
    lineBytes = roundUp(lineBytes, BlockBytes);
  if (bound.lines() == 1 || lineBytes == bound.rowPitch())
    return {bound.address, bound.lines() * lineBytes};
  return {bound.address, lineBytes, bound.lines(), bound.rowPitch()};
}

Region dmaOf(const Operation &operation, int64_t offset) {
  const int64_t size = sizeOf(operation.instr->gm.type);
  const auto [extent, stride] = operation.gm.axes.back();
  return {offset * size, operation.gmRunLength() * size, extent, stride * size};
}

std::pair<int64_t, int64_t> scalesTakenBy(const Operation &operation) {
  const BoundTile &operand = operation.tiles[0];
  const int64_t covered = depthOfScalePair(operand.type());
  return operand.tile->memory == Memory::L0A ? std::pair(operand.rows, operand.cols / covered)
                                             : std::pair(operand.rows / covered, operand.cols);
}

Cost costOf(const Machine &machine, const Operation &operation) {
  const CostInfo &cost = operation.info->cost;
  if (cost.path != Path::None)
    return costOfCopy(machine, operation);
  if (operation.info->pipe == Pipe::M)
    return {0, cost.head + cost.slope * fractalProducts(operation), cost.tail};

  const BoundTile &main = operation.main();
  const int64_t busy =
      cost.slope * repeatsOf(operation) + (cost.perRow + cost.perElement * main.cols) * main.rows;
  return {cost.head, busy, cost.tail};
}

std::pair<int64_t, int64_t> granuleOf(const Tile &tile) {
  const int64_t block = BlockBytes / sizeOf(tile.type);
  switch (tile.memory) {
  case Memory::UB:
    return tile.linesAreColumns() ? std::pair(block, int64_t{1}) : std::pair(int64_t{1}, block);
  case Memory::L0C: return {FractalLines, FractalLines};
  default:
    if (tile.memory == Memory::L0B || tile.linesAreColumns())
      return {block, FractalLines};
    return {FractalLines, block};
  }
}

std::pair<int64_t, int64_t> extractionGranule(const Tile &destination, const Tile &source) {
  const bool transposes = source.linesAreColumns() == (destination.memory == Memory::L0A);
  const int64_t square = std::max(FractalLines, BlockBytes / sizeOf(source.type));
  return transposes ? std::pair(square, square) : granuleOf(source);
}

} // namespace ptoc::isa
