// L1 holds real fractal layouts. Nothing can look inside L0, so there a tile is simply row-major, packed to
// its valid extents as on the device.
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

void extract(const Step &step) {
  const BoundTile &d = step.tiles[0], &source = step.tiles[1];
  const bool transposes = source.tile->linesAreColumns();
  const int64_t cols = packedCols(d), firstLine = step.scalars[transposes],
                firstElement = step.scalars[!transposes];
  const int64_t lines = transposes ? d.cols : d.rows, length = transposes ? d.rows : d.cols;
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

void matmul(const Step &step) {
  const BoundTile &a = step.tiles[1];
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
  case Form::LoadMat: return load(step);
  case Form::ExtractLeft:
  case Form::ExtractRight: return extract(step);
  case Form::Matmul:
  case Form::MatmulAcc: return matmul(step);
  case Form::StoreAcc: return store(step);
  default: compilerBug(std::string(step.info->name) + " is not simulated");
  }
}

} // namespace ptoc::sim
