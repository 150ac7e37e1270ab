// L1 holds real fractal layouts. Nothing can look inside L0, so there a tile is simply row-major, packed to
// its valid extents as on the device.
#include "Support/Codes.h"
#include "Target/Ascend/Simulator/Datapath.h"
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Lanes.h"

namespace ptoc::sim {
namespace {

using namespace isa;

/// Where the given block of a line of an L1 tile starts.
int64_t blockOffset(const BoundTile &tile, int64_t line, int64_t block) {
  return (block * tile.lineCapacity() + line) * BlockBytes;
}

void load(const Step &step) {
  const BoundTile &d = step.main();
  const int64_t size = d.elementBytes(), lineBytes = d.lineLength() * size;
  const int64_t blocks = lineBytes / BlockBytes, rest = lineBytes % BlockBytes, panel = blockOffset(d, 0, 1);
  for (int64_t line = 0; line < d.lines(); ++line) {
    const std::byte *from = step.buffer + (step.gm.offset + line * step.gm.axes.back().stride) * size;
    std::byte *to = step.data[0] + blockOffset(d, line, 0);
    for (int64_t block = 0; block < blocks; ++block, from += BlockBytes, to += panel)
      std::memcpy(to, from, BlockBytes);
    if (rest > 0) {
      std::memcpy(to, from, rest);
      poison(to + rest, BlockBytes - rest, step.pattern);
    }
  }
}

void loadPanels(const Step &step) {
  const Region panels = dmaOf(step, step.gm.offset);
  for (int64_t panel = 0; panel < panels.lines; ++panel)
    std::memcpy(step.data[0] + blockOffset(step.main(), 0, panel),
                step.buffer + panels.start + panel * panels.pitch, panels.lineBytes);
}

/// Where the scales of an operand in L0 are.
std::span<uint8_t> scalesOf(const Step &step, int operand) {
  constexpr int64_t BytesForEach = 16;
  const BoundTile &tile = step.tiles[operand];
  std::vector<uint8_t> &memory = step.scales[tile.tile->memory == Memory::L0B];
  memory.resize(std::max<size_t>(memory.size(), (tile.address + tile.tile->bytes()) / BytesForEach));
  return std::span(memory).subspan(tile.address / BytesForEach, tile.tile->bytes() / BytesForEach);
}

void extractScales(const Step &step) {
  const BoundTile &source = step.main();
  const bool isLeft = step.info->form == Form::ExtractLeftScales;
  const auto [rows, cols] = scalesTakenBy(step);
  const int64_t size = source.elementBytes();
  uint8_t *to = scalesOf(step, 0).data();
  for (int64_t r = 0; r < rows; ++r)
    for (int64_t c = 0; c < cols; ++c) {
      int64_t line = step.scalars[0] + r, element = step.scalars[1] + c;
      if (source.tile->linesAreColumns())
        std::swap(line, element);
      std::memcpy(to + (isLeft ? r * cols + c : c * rows + r) * size,
                  step.data[1] + blockOffset(source, line, element * size / BlockBytes) +
                      element * size % BlockBytes,
                  size);
    }
}

void extract(const Step &step) {
  const BoundTile &d = step.tiles[0], &source = step.tiles[1];
  const bool transposes = source.tile->linesAreColumns();
  const int64_t cols = packedCols(d), firstLine = step.scalars[transposes],
                firstElement = step.scalars[!transposes];
  const int64_t lines = transposes ? d.cols : d.rows, length = transposes ? d.rows : d.cols;
  if (isNarrowFloat(d.type())) // Scales that are not given again make NaN.
    std::ranges::fill(scalesOf(step, 0), UINT8_MAX);
  withBits(d.type(), [&, to = step.data[0]]<class Lane>(Lane) {
    constexpr int64_t PerBlock = BlockBytes / Lane::Bytes;
    for (int64_t element = 0; element < length; element += PerBlock) {
      const std::byte *from =
          step.data[1] + blockOffset(source, firstLine, (firstElement + element) / PerBlock);
      const int64_t count = std::min(PerBlock, length - element);
      for (int64_t line = 0; line < lines; ++line, from += BlockBytes) {
        if (transposes)
          for (int64_t i = 0; i < count; ++i)
            Lane::store(to, (element + i) * cols + line, Lane::load(from, i));
        else if (count == PerBlock) // A constant size is one vector move.
          std::memcpy(to + (line * cols + element) * Lane::Bytes, from, BlockBytes);
        else
          std::memcpy(to + (line * cols + element) * Lane::Bytes, from, count * Lane::Bytes);
      }
    }
  });
}

std::array<float, 256> valuesOf(DType type) {
  std::array<float, 256> values{};
  for (int code = 0; code < 1 << bitsOf(type); ++code)
    values[code] = decodeFloat(type, code);
  return values;
}

/// An operand of narrow floats in f32, times its scales if it has them. It has `pitch` columns, and its rows
/// exist up to a multiple of 16.
std::vector<float> widened(const Step &step, int operand, int64_t pitch) {
  const BoundTile &tile = step.tiles[operand];
  const bool isLeft = tile.tile->memory == Memory::L0A, isScaled = isScaledProduct(step.instr->op);
  const int64_t perByte = tile.type() == PackedFloats ? 2 : 1;
  const int64_t depth = (isLeft ? tile.cols : tile.rows) * perByte, width = isLeft ? tile.rows : tile.cols;
  const std::array<float, 256> values = valuesOf(perByte == 2 ? DType::F4E2M1 : tile.type()),
                               factors = valuesOf(DType::F8E8M0);
  const std::span<const uint8_t> scales = scalesOf(step, operand);
  const int64_t bytePitch = packedCols(tile);
  std::vector<float> wide(roundUp(isLeft ? width : depth, FractalLines) * pitch);
  for (int64_t line = 0; line < width; ++line)
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t at = isLeft ? line * bytePitch + k / perByte : k / perByte * bytePitch + line;
      const auto byte = static_cast<uint8_t>(step.data[operand][at]);
      const float value = values[perByte == 2 ? byte >> k % 2 * 4 & 15 : byte];
      wide[isLeft ? line * pitch + k : k * pitch + line] =
          isScaled ? value * factors[scales[(line * depth + k) / ScaleGroup]] : value;
    }
  return wide;
}

void multiplyNarrowFloats(const Step &step) {
  const BoundTile &a = step.tiles[1];
  const int64_t depth = a.cols * (a.type() == PackedFloats ? 2 : 1), cols = packedCols(step.tiles[0]);
  const std::vector<float> left = widened(step, 1, depth), right = widened(step, 2, cols);
  multiply({DType::F32, a.rows, depth, cols, depth, std::as_bytes(std::span(left)).data(),
            std::as_bytes(std::span(right)).data(), step.data[0], step.info->form == Form::MatmulAcc},
           step.work);
}

void matmul(const Step &step) {
  const BoundTile &a = step.tiles[1];
  if (isNarrowFloat(a.type()))
    return multiplyNarrowFloats(step);
  multiply({a.type(), a.rows, a.cols, packedCols(step.tiles[0]), packedCols(a), step.data[1], step.data[2],
            step.data[0], step.info->form == Form::MatmulAcc},
           step.work);
}

void store(const Step &step) {
  const BoundTile &c = step.main();
  const DType type = step.instr->gm.type;
  for (int64_t r = 0; r < c.rows; ++r) {
    std::byte *to = step.buffer + (step.gm.offset + r * step.gm.axes.back().stride) * sizeOf(type);
    const std::byte *from = step.data[0] + r * packedCols(c) * c.elementBytes();
    if (type == c.type())
      std::memcpy(to, from, c.cols * c.elementBytes());
    else
      convertLine({c.type(), type}, to, from, c.cols);
  }
}

} // namespace

void runCubeUnit(const Step &step) {
  switch (step.info->form) {
  case Form::LoadMat:
  case Form::LoadScales: return load(step);
  case Form::LoadPanels: return loadPanels(step);
  case Form::ExtractLeftScales:
  case Form::ExtractRightScales: return extractScales(step);
  case Form::ExtractLeft:
  case Form::ExtractRight: return extract(step);
  case Form::Matmul:
  case Form::MatmulAcc: return matmul(step);
  case Form::StoreAcc: return store(step);
  default: compilerBug(std::string(step.info->name) + " is not simulated");
  }
}

} // namespace ptoc::sim
