// The DMAs between GM and the chip.
#include "Target/Ascend/Emulator/Core.h"
#include "Target/Ascend/Simulator/Kernels.h"

#include <cstring>

namespace ptoc::emu {
namespace {

using isa::BlockBytes, isa::FractalLines, isa::Memory, isa::Pipe;

void requirePlainStores(const Call &call) {
  if (known(call.core.registers.isAtomic, "set_atomic_none"))
    notEmulated("an atomic store");
}

/// A burst takes whole blocks of UB. The gap after it counts blocks there, and bytes in GM.
void copyBursts(Call &call, int64_t elementBytes, bool isStore) {
  const int64_t bursts = call[3], length = call[4], padded = roundUp(length, BlockBytes);
  if (call[5] != 0 || call[6] != 0)
    notEmulated("padding");
  if (length % elementBytes != 0)
    throw Fault{"its lenBurst of " + std::to_string(length) + " is no whole number of elements"};
  if (isStore)
    requirePlainStores(call);
  const Pointer gm = call.memories.inBuffer(call[isStore ? 0 : 1], isStore, elementBytes);
  const Pointer ub = isStore ? call.ubSource(1) : call.ubDestination(0);
  const int64_t gmPitch = length + call[isStore ? 8 : 7],
                ubPitch = padded + call[isStore ? 7 : 8] * BlockBytes;
  for (int64_t i = 0; i < bursts; ++i) {
    std::byte *onChip = call.memories.touch(ub, i * ubPitch, isStore ? length : padded);
    std::byte *offChip = call.memories.touch(gm, i * gmPitch, length);
    if (!isStore && length < padded)
      sim::poison(onChip + padded - BlockBytes, BlockBytes, sim::NanPoison);
    std::memcpy(isStore ? offChip : onChip, isStore ? onChip : offChip, length);
  }
}

/// Cuts rows into blocks, and gives each column of blocks a panel in L1. The last block is filled with zeros.
void loadPanels(Call &call, int64_t elementBytes) {
  constexpr int64_t MostLines = 16384;
  const int64_t rows = call[4], length = call[5] * elementBytes, gmPitch = call[7] * elementBytes;
  const int64_t panelPitch = call[8] * BlockBytes;
  if (call[3] != 1 || call[9] != 1)
    notEmulated("an ndNum or a dstNzNStride other than 1");
  if (rows > MostLines || call[8] > MostLines)
    throw Fault{"its nValue or its dstNzC0Stride is over " + std::to_string(MostLines)};
  const Pointer gm = call.memories.inBuffer(call[1], false, elementBytes);
  const Pointer l1 = call.destination(0, Memory::L1, BlockBytes);
  std::byte *first = call.memories.touch(l1, 0, 0);
  for (int64_t panel = 0; panel * BlockBytes < length; ++panel)
    call.memories.touch(l1, panel * panelPitch, rows * BlockBytes);
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte *line = call.memories.touch(gm, row * gmPitch, length);
    std::byte *block = first + row * BlockBytes;
    int64_t done = 0;
    for (; done + BlockBytes <= length; done += BlockBytes, block += panelPitch)
      std::memcpy(block, line + done, BlockBytes);
    if (done < length)
      std::fill(std::copy(line + done, line + length, block), block + BlockBytes, std::byte{0});
  }
}

/// Lengths and gaps count blocks.
void loadBlocks(Call &call) {
  const int64_t bursts = call[3], length = call[4] * BlockBytes;
  if (call[7] != 0)
    notEmulated("padding");
  const Pointer gm = call.memories.inBuffer(call[1], false, 1);
  const Pointer l1 = call.destination(0, Memory::L1, BlockBytes);
  for (int64_t i = 0; i < bursts; ++i)
    std::memcpy(call.memories.touch(l1, i * (length + call[6] * BlockBytes), length),
                call.memories.touch(gm, i * (length + call[5] * BlockBytes), length), length);
}

/// The fixpipe, from panels of 16 columns in L0C to rows in GM. Its fields come packed in two words.
void storeSums(Call &call) {
  constexpr int64_t SumBytes = 4, PanelRowBytes = FractalLines * SumBytes;
  const auto field = [&](int word, int shift, int bits) { return call[word] >> shift & ((1LL << bits) - 1); };
  const int64_t cols = field(2, 4, 12), rows = field(2, 16, 16), gmPitch = field(2, 32, 32);
  const int64_t panelRows = field(3, 0, 16), quantisation = field(3, 34, 5);
  const DType from = call.typeOf(1, isa::setOf(DType::F32, DType::I32)), to = call.typeOf(0);
  if (field(3, 32, 2) != 0 || field(3, 39, 3) != 0 || field(3, 42, 1) != 0 || field(3, 43, 1) == 0)
    notEmulated("a unit flag, ReLU, or a layout other than ND");
  if (known(call.core.registers.matrixCount, "set_nd_para") != 1)
    notEmulated("a store of several matrices");
  if (quantisation != (to == from         ? ptoc_emu::Unchanged
                       : to == DType::F16 ? ptoc_emu::ToF16
                                          : ptoc_emu::ToBf16))
    notEmulated("this quantisation");
  requirePlainStores(call);

  const Pointer gm = call.memories.inBuffer(call[0], true, sizeOf(to));
  const Pointer l0c = call.source(1, Memory::L0C, PanelRowBytes);
  const int64_t panels = ceilDiv(cols, FractalLines);
  const std::byte *first = call.memories.touch(l0c, 0, 0);
  for (int64_t panel = 0; panel < panels; ++panel)
    call.memories.touch(l0c, panel * panelRows * PanelRowBytes, rows * PanelRowBytes);
  std::vector<std::byte> &line = call.core.spare[0];
  line.resize(panels * PanelRowBytes);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t panel = 0; panel < panels; ++panel)
      std::memcpy(&line[panel * PanelRowBytes], first + (panel * panelRows + row) * PanelRowBytes,
                  PanelRowBytes);
    std::byte *stored = call.memories.touch(gm, row * gmPitch * sizeOf(to), cols * sizeOf(to));
    if (to == from)
      std::memcpy(stored, line.data(), cols * SumBytes);
    else
      sim::convertLine({from, to}, stored, line.data(), cols);
  }
}

} // namespace

void addTransferIntrinsics(Intrinsics &table) {
  const std::string bursts = "dst src sid:4 nBurst:12 lenBurst:21 leftPadding:6 rightPadding:6 ";
  for (int64_t bytes : {1, 2, 4}) {
    const std::string suffix = "_b" + std::to_string(8 * bytes);
    table.add("copy_gm_to_ubuf_align" + suffix, Pipe::MTE2, bursts + "srcGap:32 dstGap:16",
              [bytes](Call &call) { copyBursts(call, bytes, false); });
    table.add("copy_ubuf_to_gm_align" + suffix, Pipe::MTE3, bursts + "srcGap:16 dstGap:32",
              [bytes](Call &call) { copyBursts(call, bytes, true); });
    table.add("copy_gm_to_cbuf_multi_nd2nz" + suffix + (bytes == 4 ? "s" : ""), Pipe::MTE2,
              "dst src sid:4 ndNum:12 nValue:16 dValue:16 srcNdMatrixStride:16 srcDValue:16 "
              "dstNzC0Stride:16 dstNzNStride:16 dstNzMatrixStride:16",
              [bytes](Call &call) { loadPanels(call, bytes); });
  }
  table.add("copy_gm_to_cbuf", Pipe::MTE2,
            "dst src sid:4 nBurst:12 lenBurst:16 srcGap:16 dstGap:16 padMode:4", loadBlocks);
  table.add("copy_matrix_cc_to_gm", Pipe::FIX, "dst src xm xt", storeSums);
  table.add("set_nd_para", Pipe::S, "config",
            [](Call &call) { call.core.registers.matrixCount = call.words[0] & 0xFFFF; });
  table.add("set_atomic_none", Pipe::S, "", [](Call &call) { call.core.registers.isAtomic = false; });
  table.add("set_atomic_add", Pipe::S, "", [](Call &call) { call.core.registers.isAtomic = true; });
}

} // namespace ptoc::emu
