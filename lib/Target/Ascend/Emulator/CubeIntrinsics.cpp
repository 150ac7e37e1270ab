// From L1 to L0, and the product. A fractal is 16 lines of one block. A line is a row in L0A and a column in
// L0B, so it runs along the depth in both.
#include "Target/Ascend/Emulator/Core.h"
#include "Target/Ascend/Simulator/Kernels.h"

#include <cstring>

namespace ptoc::emu {
namespace {

using isa::BlockBytes, isa::FractalLines, isa::Memory, isa::Pipe;

constexpr int64_t FractalBytes = FractalLines * BlockBytes;
constexpr uint32_t CubeTypes = isa::setOf(DType::F32, DType::F16, DType::BF16, DType::I8);

/// Where the blocks of a matrix lie in L0A or L0B.
struct Fractals {
  Memory memory;
  int64_t lines, blocks; ///< The blocks of each line.

  int64_t bytes() const { return roundUp(lines, FractalLines) * blocks * BlockBytes; }
  int64_t offsetOf(int64_t line, int64_t block) const {
    if (memory == Memory::L0A)
      return (line / FractalLines * blocks + block) * FractalBytes + line % FractalLines * BlockBytes;
    return (block * roundUp(lines, FractalLines) + line) * BlockBytes;
  }
};

/// Copies the elements of one block to places that are `pitch` bytes apart.
void spread(std::byte *to, int64_t pitch, const std::byte *block, int64_t elementBytes) {
  const auto copyAs = [&]<size_t Bytes>() {
    for (size_t i = 0; i < BlockBytes / Bytes; ++i)
      std::memcpy(to + i * pitch, block + i * Bytes, Bytes);
  };
  if (elementBytes == 1)
    copyAs.operator()<1>();
  else if (elementBytes == 2)
    copyAs.operator()<2>();
  else
    copyAs.operator()<4>();
}

/// The headers take a matrix in L1 for an image of one row, whose pixels are its lines, and a filter of 1
/// x 1.
void loadWindow(Call &call, Memory memory) {
  const int64_t size = sizeOf(call.typeOf(0, CubeTypes)), perBlock = BlockBytes / size;
  const int64_t channels = call[2], pixels = call[3], firstChannel = call[4], firstPixel = call[5];
  const uint64_t map = known(call.core.registers.featureMaps[call[15]], "set_fmatrix");
  const auto width = static_cast<int64_t>(map & 0xFFFF);
  if (map >> 16 != 1 || !std::all_of(call.words + 6, call.words + 12, [](uint64_t x) { return x == 1; }) ||
      call[12] != 0 || call[13] != 0)
    notEmulated("a convolution");
  const bool transposes = memory == Memory::L0B || call[14] != 0;
  if (transposes && size == 1)
    throw Fault{"it cannot transpose bytes"};
  if (pixels % FractalLines != 0 || channels % (transposes ? FractalLines : perBlock) != 0 ||
      firstChannel % perBlock != 0 || firstPixel + pixels > width || firstChannel + channels > call[16])
    throw Fault{"its window is not made of whole fractals of its source"};

  const Fractals layout{memory, transposes ? channels : pixels, (transposes ? pixels : channels) / perBlock};
  std::byte *to = call.memories.touch(call.destination(0, memory, FractalBytes), 0, layout.bytes());
  const Pointer l1 = call.source(1, Memory::L1, BlockBytes);
  for (int64_t panel = 0; panel < channels / perBlock; ++panel) {
    const std::byte *from = call.memories.touch(
        l1, ((firstChannel / perBlock + panel) * width + firstPixel) * BlockBytes, pixels * BlockBytes);
    for (int64_t pixel = 0; pixel < pixels; ++pixel, from += BlockBytes) {
      if (transposes)
        spread(to + layout.offsetOf(panel * perBlock, pixel / perBlock) + pixel % perBlock * size, BlockBytes,
               from, size);
      else
        std::memcpy(to + layout.offsetOf(pixel, panel), from, BlockBytes);
    }
  }
}

void loadFractals(Call &call, Memory memory) {
  if (call[7] != 0 || call[8] != 0)
    notEmulated("transposing, or falling addresses,");
  const Pointer to = call.destination(0, memory, FractalBytes), from = call.source(1, Memory::L1, BlockBytes);
  for (int64_t i = 0; i < call[3]; ++i)
    std::memcpy(call.memories.touch(to, i * (call[5] + 1) * FractalBytes, FractalBytes),
                call.memories.touch(from, (call[2] + i * call[4]) * FractalBytes, FractalBytes),
                FractalBytes);
}

/// Each repeat transposes 32 x 32 bytes, which are two fractals.
void loadSquares(Call &call, Memory memory) {
  if (sizeOf(call.typeOf(0)) != 1 || call[6] != 0)
    notEmulated("a type wider than a byte, or falling addresses,");
  const Pointer to = call.destination(0, memory, FractalBytes), from = call.source(1, Memory::L1, BlockBytes);
  for (int64_t i = 0; i < call[3]; ++i) {
    std::array<std::byte, 2 * FractalBytes> turned{};
    const std::byte *square =
        call.memories.touch(from, (call[2] + i * call[4]) * 2 * FractalBytes, turned.size());
    for (int64_t line = 0; line < BlockBytes; ++line)
      spread(&turned[line], BlockBytes, square + line * BlockBytes, 1);
    for (int64_t half : {0, 1})
      std::memcpy(
          call.memories.touch(to, (i * (call[5] + 1) + half * (call[7] + 1)) * FractalBytes, FractalBytes),
          &turned[half * FractalBytes], FractalBytes);
  }
}

/// The strides of all three matrices follow from m, k and n. L0C holds panels of 16 columns.
void multiply(Call &call) {
  constexpr int64_t SumBytes = 4, PanelRowBytes = FractalLines * SumBytes;
  const DType type = call.typeOf(1, CubeTypes);
  call.typeOf(0, isa::setOf(isFloat(type) ? DType::F32 : DType::I32));
  const int64_t size = sizeOf(type), perBlock = BlockBytes / size, k = call[4];
  const int64_t m = roundUp(call[3], FractalLines), n = roundUp(call[5], FractalLines);
  const bool accumulates = call[9] == 0;
  if (call[3] == 1 || call[6] != 0 || call[8] != 0)
    notEmulated("a single row, a unit flag or a bias");
  const int64_t paddedDepth = type == DType::F32 && call[7] != 0 ? roundUp(k, FractalLines) : k;
  const Fractals left{Memory::L0A, m, ceilDiv(paddedDepth, perBlock)},
      right{Memory::L0B, n, ceilDiv(k, perBlock)};
  const std::byte *l0a = call.memories.touch(call.source(1, Memory::L0A, FractalBytes), 0, left.bytes());
  const std::byte *l0b = call.memories.touch(call.source(2, Memory::L0B, FractalBytes), 0, right.bytes());
  std::byte *l0c = call.memories.touch(call.destination(0, Memory::L0C, FractalLines * PanelRowBytes), 0,
                                       m * n * SumBytes);

  auto &[a, b, c, work] = call.core.spare;
  a.resize(m * right.blocks * BlockBytes);
  b.resize(right.bytes());
  c.resize(m * n * SumBytes);
  for (int64_t block = 0; block < right.blocks; ++block) {
    for (int64_t row = 0; row < m; ++row)
      std::memcpy(&a[(row * right.blocks + block) * BlockBytes], l0a + left.offsetOf(row, block), BlockBytes);
    for (int64_t col = 0; col < n; ++col)
      spread(&b[(block * perBlock * n + col) * size], n * size, l0b + right.offsetOf(col, block), size);
  }
  const auto copySums = [&, rows = c.data()](bool toL0c) {
    for (int64_t col = 0; col < n; col += FractalLines)
      for (int64_t row = 0; row < m; ++row) {
        std::byte *inPanel = l0c + col * m * SumBytes + row * PanelRowBytes;
        std::byte *inRow = rows + (row * n + col) * SumBytes;
        std::memcpy(toL0c ? inPanel : inRow, toL0c ? inRow : inPanel, PanelRowBytes);
      }
  };
  if (accumulates)
    copySums(false);
  sim::multiply({type, call[3], k, n, right.blocks * perBlock, a.data(), b.data(), c.data(), accumulates},
                work);
  copySums(true);
}

} // namespace

void addCubeIntrinsics(Intrinsics &table) {
  for (Memory memory : {Memory::L0A, Memory::L0B}) {
    const bool isRight = memory == Memory::L0B;
    const std::string route = isRight ? "cbuf_to_cb" : "cbuf_to_ca";
    table.add(isRight ? "set_fmatrix_b" : "set_fmatrix", Pipe::S, "config",
              [isRight](Call &call) { call.core.registers.featureMaps[isRight] = call.words[0]; });
    table.add("img2colv2_" + route, Pipe::MTE1,
              "dst src stepK:16 stepM:16 posK:16 posM:15 strideW:6 strideH:6 filterW:8 filterH:8 dilationW:8 "
              "dilationH:8 highFilterW:1 highFilterH:1 transpose:1 fmatrixCtrl:1 channelSize:16",
              [memory](Call &call) { loadWindow(call, memory); });
    table.add("load_" + route, Pipe::MTE1,
              "dst src baseIdx:16 repeat:8 srcStride:16 dstGap:16 sid:4 transpose:1 addrCalMode:1",
              [memory](Call &call) { loadFractals(call, memory); });
    table.add("load_" + route + "_transpose", Pipe::MTE1,
              "dst src baseIdx:16 repeat:8 srcStride:16 dstGap:16 addrCalMode:1 dstFracGap:16",
              [memory](Call &call) { loadSquares(call, memory); });
  }
  table.add("mad", Pipe::M,
            "c a b m:12 k:12 n:12 unitFlag:2 kDirectionAlign:1 cmatrixSource:1 cmatrixInitVal:1", multiply);
}

} // namespace ptoc::emu
