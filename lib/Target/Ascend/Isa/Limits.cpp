// The limits of the device that depend on the values of registers.
#include "Target/Ascend/Isa/Operation.h"

namespace ptoc::isa {
namespace {

using std::to_string;

constexpr int64_t MaxCubeExtent = 4095, MaxL1Lines = 16384;

std::string shape(int64_t rows, int64_t cols) { return to_string(rows) + " x " + to_string(cols); }
std::string operandName(int operand) { return "operand " + to_string(operand + 1); }

std::string checkPlacement(const Machine &machine, const BoundTile &bound) {
  const Tile &tile = *bound.tile;
  if (bound.rows < 1 || bound.cols < 1 || bound.rows > tile.rows || bound.cols > tile.cols)
    return "has valid extents " + shape(bound.rows, bound.cols) + ", outside 1 x 1 to " +
           shape(tile.rows, tile.cols);
  if (bound.address < 0 || bound.address > machine.bytesOf(tile.memory) - tile.bytes())
    return "has " + to_string(tile.bytes()) + " bytes at address " + to_string(bound.address) + ", outside " +
           std::string(nameOf(tile.memory));
  if (bound.address & (alignmentOf(tile.memory) - 1))
    return "is at address " + to_string(bound.address) + ", not a multiple of " +
           to_string(alignmentOf(tile.memory));
  return {};
}

std::pair<int64_t, int64_t> expectedExtents(const Operation &operation, int operand) {
  const BoundTile &main = operation.main(), &own = operation.tiles[operand];
  switch (operation.form->tiles[operand].extents) {
  case Extents::Same: return {main.rows, main.cols};
  case Extents::Column: return {main.rows, 1};
  case Extents::Row: return {1, main.cols};
  case Extents::Mask: return {main.rows, ceilDiv(main.cols, 8)};
  case Extents::Transposed: return {main.cols, main.rows};
  case Extents::Halved: return {main.rows, main.cols / 2};
  case Extents::Other: break;
  }
  if (operation.info->pipe != Pipe::M || &own == &main)
    return {own.rows, own.cols};
  return {operand == 0 ? main.rows : main.cols, operation.tiles[2].cols};
}

bool isInPlace(const Operation &operation, int source) {
  const BoundTile &d = operation.tiles[0], &a = operation.tiles[source];
  const OperandInfo &info = operation.form->tiles[source];
  return (operation.info->traits & InPlace) && info.role == Role::Read && info.extents == Extents::Same &&
         d.address == a.address && d.elementBytes() == a.elementBytes() &&
         (d.rows == 1 || d.rowPitch() == a.rowPitch());
}

std::string checkAliasing(const Operation &operation) {
  const FormInfo &form = *operation.form;
  if (operation.info->pipe != Pipe::V)
    return {};
  std::array<Region, MaxTiles> regions;
  for (int j = 0; j < form.tileCount; ++j) {
    regions[j] = footprintOf(operation, j);
    for (int i = 0; i < j; ++i) {
      const bool bothRead = form.tiles[i].role == Role::Read && form.tiles[j].role == Role::Read;
      // The headers merge into the scratch, and then copy from there.
      const bool isCopiedLater = operation.info->form == Form::MergePair && form.tiles[j].role == Role::Read;
      if (!bothRead && !isCopiedLater && overlap(regions[i], regions[j]) &&
          !(i == 0 && isInPlace(operation, j)))
        return operandName(i) + " overlaps " + operandName(j);
    }
  }
  return {};
}

std::string checkGm(const Operation &operation) {
  const BoundTile &tile = operation.main();
  int64_t lines = 1;
  for (auto [extent, stride] : operation.gm.axes) {
    if (extent < 1 || extent > tile.lines() / lines)
      lines = INT64_MAX;
    else
      lines *= extent;
    if (stride < 0 || stride > INT32_MAX)
      return "the GM stride " + to_string(stride) + " is outside 0 to " + to_string(INT32_MAX);
  }
  if (lines != tile.lines())
    return "the GM extents do not multiply to the tile's " + to_string(tile.lines()) + " valid lines";
  for (auto [extent, stride] : std::span(operation.gm.axes).first(MaxGmAxes - 1))
    if ((extent - 1) * stride > UINT32_MAX)
      return "an outer GM axis spans " + to_string((extent - 1) * stride) +
             " elements, which the headers count in 32 bits";

  const auto [extent, stride] = operation.gm.axes.back();
  const Memory memory = tile.tile->memory;
  const int64_t maxLines = memory == Memory::UB ? MaxDmaLines : MaxL1Lines;
  const int64_t maxStride = operation.info->form == Form::LoadScales ? MaxScalesStride
                            : memory == Memory::L1                   ? MaxL1Stride
                                                                     : UINT32_MAX / tile.elementBytes();
  const int64_t minStride = extent > 1 ? tile.lineLength() : memory == Memory::L1;
  if (extent > maxLines)
    return "one DMA has " + to_string(extent) + " lines, more than " + to_string(maxLines);
  if (stride < minStride || stride > maxStride)
    return "the GM stride " + to_string(stride) + " is outside " + to_string(minStride) + " to " +
           to_string(maxStride);
  return {};
}

std::string checkPanels(const Operation &operation) {
  const BoundTile &tile = operation.main();
  const int64_t width = BlockBytes / tile.elementBytes();
  const auto [panels, stride] = operation.gm.axes.back();
  if (tile.rows % FractalLines != 0 || tile.cols % width != 0 || panels != tile.cols / width)
    return "its " + to_string(panels) + " panels of whole boxes do not make the valid " +
           shape(tile.rows, tile.cols);
  if (stride % width != 0 || stride < operation.gmRunLength() || stride > INT32_MAX / panels)
    return "the GM stride " + to_string(stride) + " is no multiple of " + to_string(width) + " from " +
           to_string(operation.gmRunLength()) + " to " + to_string(INT32_MAX / panels);
  return {};
}

std::string checkWindow(const Operation &operation) {
  const Tile &window = *operation.tiles[0].tile, &source = *operation.tiles[1].tile;
  const auto [row, col] = operation.scalars;
  const auto [rowStep, colStep] = extractionGranule(window, source);
  if (row < 0 || col < 0 || row > source.rows - window.rows || col > source.cols - window.cols)
    return "a window of " + shape(window.rows, window.cols) + " at [" + to_string(row) + ", " +
           to_string(col) + "] leaves its source of " + shape(source.rows, source.cols);
  if (row % rowStep != 0 || col % colStep != 0)
    return "the offset [" + to_string(row) + ", " + to_string(col) + "] is no multiple of " +
           shape(rowStep, colStep);
  return {};
}

std::string checkScaledDepth(const BoundTile &operand) {
  const bool isLeft = operand.tile->memory == Memory::L0A;
  const int64_t covered = depthOfScalePair(operand.type());
  if ((isLeft ? operand.cols : operand.rows) % covered == 0 &&
      (isLeft ? operand.tile->cols : operand.tile->rows) % covered == 0)
    return {};
  return "the depth of a scaled operand, and its capacity, must be multiples of " + to_string(covered);
}

std::string checkScalesWindow(const Operation &operation) {
  const BoundTile &source = operation.main();
  const auto [row, col] = operation.scalars;
  const auto [rows, cols] = scalesTakenBy(operation);
  if (row < 0 || col < 0 || row > source.rows - rows || col > source.cols - cols)
    return "scales of " + shape(rows, cols) + " at [" + to_string(row) + ", " + to_string(col) +
           "] leave their source of " + shape(source.rows, source.cols);
  const bool isLeft = operation.info->form == Form::ExtractLeftScales;
  if ((isLeft ? row : col) % FractalLines != 0 || (isLeft ? rows : cols) > UINT8_MAX * FractalLines)
    return "the scales start within a fractal, or span more than 255 of them";
  return checkScaledDepth(operation.tiles[0]);
}

std::string checkComparison(const Machine &machine, const Operation &operation) {
  for (int i = 1; i < operation.form->tileCount; ++i) {
    const BoundTile &source = operation.tiles[i];
    const int64_t lastRow = source.address + (source.rows - 1) * source.rowPitch();
    if (lastRow + roundUp(source.cols * source.elementBytes(), RepeatBytes) > machine.bytesOf(Memory::UB))
      return operandName(i) + " is read in whole repeats, and the last of them leaves UB";
  }
  return checkAliasing(operation);
}

/// For a main operand that is made of groups of `group` columns, each of which takes one repeat.
std::string checkGroups(const Operation &operation, int64_t group, int64_t most = UINT8_MAX) {
  const int64_t cols = operation.main().cols;
  if (cols % group == 0 && cols / group <= most)
    return checkAliasing(operation);
  return "its " + to_string(cols) + " valid columns are not up to " + to_string(most) + " groups of " +
         to_string(group);
}

std::string checkList(int64_t cols, int64_t granule) {
  if (cols > 0 && cols % granule == 0 && cols <= MaxMergedRecords * RecordWords)
    return {};
  return "a list of " + to_string(cols) + " columns is no multiple of " + to_string(granule) +
         ", or is not 1 to " + to_string(MaxMergedRecords) + " records";
}

std::string checkMergeOfRuns(const Operation &operation) {
  const std::string fault = checkList(operation.scalars[0], SortedRun * RecordWords);
  return fault.empty() ? checkGroups(operation, MergedRuns * operation.scalars[0]) : fault;
}

std::string checkMergeOfPair(const Operation &operation) {
  for (int i : {1, 2})
    if (std::string fault = checkList(operation.tiles[i].cols, RecordWords); !fault.empty())
      return fault;
  if (operation.main().cols != operation.tiles[1].cols + operation.tiles[2].cols)
    return operandName(0) + " is not as long as the two lists together";
  return checkAliasing(operation);
}

std::string checkElement(const BoundTile &bound, int64_t index) {
  if (index >= 0 && index / bound.tile->cols < bound.rows && index % bound.tile->cols < bound.cols)
    return {};
  return "element " + to_string(index) + " is outside the valid " + shape(bound.rows, bound.cols) +
         " of a tile with pitch " + to_string(bound.tile->cols);
}

std::string checkEvent(int64_t id, int first, int last) {
  if (id >= first && id <= last)
    return {};
  return "event id " + to_string(id) + " is outside " + to_string(first) + " to " + to_string(last);
}

} // namespace

std::string findViolation(const Machine &machine, const Operation &operation) {
  for (int i = 0; i < operation.form->tileCount; ++i)
    if (const std::string fault = checkPlacement(machine, operation.tiles[i]); !fault.empty())
      return operandName(i) + " " + fault;
  for (int i = 0; i < operation.form->tileCount; ++i) {
    const BoundTile &bound = operation.tiles[i];
    if (const auto [rows, cols] = expectedExtents(operation, i); rows != bound.rows || cols != bound.cols)
      return operandName(i) + " has valid extents " + shape(bound.rows, bound.cols) + ", but needs " +
             shape(rows, cols);
    if (bound.tile->layout == Layout::Fractal && std::max(bound.rows, bound.cols) > MaxCubeExtent)
      return operandName(i) + " has a valid extent above " + to_string(MaxCubeExtent);
  }
  if (operation.usesGm())
    return operation.info->form == Form::LoadPanels ? checkPanels(operation) : checkGm(operation);
  switch (operation.info->form) {
  case Form::ExtractLeft:
  case Form::ExtractRight: return checkWindow(operation);
  case Form::ExtractLeftScales:
  case Form::ExtractRightScales: return checkScalesWindow(operation);
  case Form::Matmul:
  case Form::MatmulAcc: return isScaledProduct(operation.instr->op) ? checkScaledDepth(operation.main()) : "";
  case Form::Compare:
  case Form::CompareS: return checkComparison(machine, operation);
  case Form::HalfOfLanes: return checkGroups(operation, 2, UINT16_MAX);
  case Form::SortRuns: return checkGroups(operation, SortedRun * RecordWords);
  case Form::MergeRuns: return checkMergeOfRuns(operation);
  case Form::MergePair: return checkMergeOfPair(operation);
  case Form::GetValue:
  case Form::SetValue: return checkElement(operation.main(), operation.scalars[0]);
  case Form::Flag: return checkEvent(operation.scalars[0], machine.firstEvent, machine.lastEvent);
  case Form::CrossCoreFlag: return checkEvent(operation.scalars[0], 0, machine.crossCoreFlags - 1);
  default: return checkAliasing(operation);
  }
}

} // namespace ptoc::isa
