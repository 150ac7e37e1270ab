// The vector intrinsics that reduce lanes, or move elements between them.
#include "Target/Ascend/Emulator/Lanes.h"
#include "Target/Ascend/Simulator/Kernels.h"

#include <cstring>

namespace ptoc::emu {
namespace {

using isa::Arith, isa::BlockBytes, isa::Memory, isa::Pipe, isa::setOf;

constexpr int64_t BlocksPerRepeat = isa::RepeatBytes / BlockBytes;

/// Neighbours first, as a tree. Each step rounds to `type`.
void reduceRun(Arith arith, DType type, std::byte *result, const std::byte *elements, int64_t count) {
  const int64_t size = sizeOf(type);
  std::array<std::byte, isa::RepeatBytes> level{}, even{}, odd{};
  std::memcpy(level.data(), elements, count * size);
  for (; count > 1; count = ceilDiv(count, 2)) {
    for (int64_t i = 0; i < count; ++i) {
      std::byte *to = &(i % 2 == 0 ? even : odd)[i / 2 * size];
      size == 4 ? std::memcpy(to, &level[i * 4], 4) : std::memcpy(to, &level[i * 2], 2);
    }
    std::memcpy(level.data(), even.data(), ceilDiv(count, 2) * size);
    sim::combineLine(arith, type, level.data(), even.data(), odd.data(), count / 2);
  }
  std::memcpy(result, level.data(), size);
}

/// One result for each repeat, or for each of its blocks. The destination's stride counts a repeat's results.
void reduce(Call &call, Arith arith, bool byBlocks) {
  const DType type = call.typeOf(0, setOf(DType::F32, DType::F16));
  const int64_t size = sizeOf(type), results = byBlocks ? BlocksPerRepeat : 1;
  const int64_t run = isa::RepeatBytes / size / results;
  const Lanes lanes(call, call[2], size);
  if (lanes.count() == 0)
    return;
  if (byBlocks)
    lanes.requireNoGaps();
  // A copy, as the results may overwrite the source.
  const std::byte *source = lanes.read({call.ubSource(1), size, call[4], call[5]}, 1);
  std::byte *next = lanes.room(0, size);
  std::memcpy(next, source, lanes.count() * size);
  const Pointer to = call.destination(0, Memory::UB, results * size);
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat)
    for (int64_t first = 0; first < lanes.countIn(repeat); first += run) {
      const int64_t count = std::min(run, lanes.countIn(repeat) - first);
      std::byte *result = call.memories.touch(to, (repeat * call[3] * results + first / run) * size, size);
      reduceRun(arith, type, result, next, count);
      next += count * size;
    }
}

/// Each repeat makes a block of each of 8 elements. It ignores the mask.
void broadcast(Call &call) {
  const DType type = call.typeOf(0, setOf(DType::I16, DType::I32));
  const int64_t size = sizeOf(type), count = call[4] * BlocksPerRepeat;
  const Pointer to = call.ubDestination(0);
  const std::byte *from = call.memories.touch(call.ubSource(1), 0, count * size);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t block = i / BlocksPerRepeat * call[3] + i % BlocksPerRepeat * call[2];
    sim::fillLine(type, call.memories.touch(to, block * BlockBytes, BlockBytes), from + i * size,
                  BlockBytes / size);
  }
}

/// The offsets count bytes from an address of 32 bits.
void gather(Call &call) {
  const int64_t size = sizeOf(call.typeOf(0, setOf(DType::I16, DType::I32)));
  const Lanes lanes(call, call[4], size);
  if (lanes.count() == 0)
    return;
  lanes.requireNoGaps();
  std::vector<uint32_t> offsets(lanes.count());
  const int64_t offsetBytes = lanes.count() * 4;
  std::memcpy(offsets.data(), call.memories.touch(call.ubSource(1), 0, offsetBytes), offsetBytes);
  const auto [lowest, highest] = std::ranges::minmax(offsets);
  const auto base = static_cast<uint32_t>(call[2] - call.memories.ubOnHost());
  const std::byte *from = call.memories.touch(call.memories.inTile(Memory::UB, base, false, BlockBytes),
                                              lowest, highest - lowest + size);
  std::byte *elements = lanes.room(0, size);
  for (int64_t i = 0; i < lanes.count(); ++i) {
    if (offsets[i] % size != 0)
      throw Fault{"the offset " + std::to_string(offsets[i]) + " is not that of an element"};
    std::memcpy(elements + i * size, from + (offsets[i] - lowest), size);
  }
  lanes.write({call.ubDestination(0), size, 1, call[3]}, elements);
}

void copyBlocks(Call &call) {
  const Pointer to = call.ubDestination(0), from = call.ubSource(1);
  const int64_t length = call[4] * BlockBytes;
  for (int64_t i = 0; i < call[3]; ++i)
    std::memmove(call.memories.touch(to, i * (length + call[6] * BlockBytes), length),
                 call.memories.touch(from, i * (length + call[5] * BlockBytes), length), length);
}

constexpr int64_t ListedBlocks = 16;

/// The blocks that two neighbouring address registers name. For rows that a tile lacks the headers give 0,
/// and make no use of what comes of it.
std::array<std::optional<Pointer>, ListedBlocks> listedBlocks(const Call &call, int argument, bool isWrite) {
  if (call[argument] % 2 != 0)
    throw Fault{"its address registers must start at an even one"};
  std::array<std::optional<Pointer>, ListedBlocks> blocks;
  for (int64_t i = 0; i < ListedBlocks; ++i) {
    const int64_t address =
        known(call.core.registers.addressLists[call[argument] + i / 8], "set_va_reg_sb")[i % 8];
    if (address != 0 || isWrite)
      blocks[i] = call.memories.inTile(Memory::UB, address - call.memories.ubOnHost(), isWrite, BlockBytes);
  }
  return blocks;
}

/// Each repeat takes 16 blocks for the rows of a matrix, and writes its columns. Of bytes it takes half of
/// each block, and writes half of each; a column of 4-byte elements fills two.
void transpose(Call &call, int64_t size) {
  const auto to = listedBlocks(call, 0, true), from = listedBlocks(call, 1, false);
  const int64_t width = size == 1 ? BlockBytes / 2 : BlockBytes;
  const int64_t toHalf = size == 1 ? call[5] * width : 0, fromHalf = size == 1 ? call[6] * width : 0;
  for (int64_t repeat = 0; repeat < call[2]; ++repeat) {
    std::array<std::byte, ListedBlocks * BlockBytes> columns{};
    sim::poison(columns.data(), columns.size(), sim::NanPoison);
    for (int64_t row = 0; row < ListedBlocks; ++row) {
      if (!from[row])
        continue;
      const std::byte *line =
          call.memories.touch(*from[row], repeat * call[4] * BlockBytes + fromHalf, width);
      for (int64_t col = 0; col < width / size; ++col)
        std::memcpy(&columns[(col * ListedBlocks + row) * size], line + col * size, size);
    }
    for (int64_t i = 0; i < ListedBlocks; ++i)
      std::memcpy(call.memories.touch(*to[i], repeat * call[3] * BlockBytes + toHalf, width),
                  &columns[i * width], width);
  }
}

void loadAddresses(Call &call) {
  auto &list = call.core.registers.addressLists[call[0]].emplace();
  std::memcpy(list.data(), reinterpret_cast<const void *>(call[1]), sizeof list);
}

} // namespace

void addCrossLaneIntrinsics(Intrinsics &table) {
  constexpr int64_t OnlyValue = 2;
  constexpr std::pair<Arith, const char *> Reductions[] = {
      {Arith::Add, "add"}, {Arith::Max, "max"}, {Arith::Min, "min"}};
  const std::string reduction = "dst src repeat:8 dstRepeatStride:16 srcBlockStride:16 srcRepeatStride:16";
  for (const auto &[arith, name] : Reductions) {
    table.add(std::string("vcg") + name, Pipe::V, reduction,
              [arith = arith](Call &call) { reduce(call, arith, true); });
    table.add(std::string("vc") + name, Pipe::V, reduction + " mode:2", [arith = arith](Call &call) {
      if (call[6] != (arith == Arith::Add ? 0 : OnlyValue))
        notEmulated("the mode " + std::to_string(call[6]));
      reduce(call, arith, false);
    });
  }

  table.add("vbrcb", Pipe::V, "dst src dstBlockStride:16 dstRepeatStride:12 repeat:8", broadcast);
  table.add("vgather", Pipe::V, "dst offsets base dstRepeatStride:12 repeat:8", gather);
  table.add("copy_ubuf_to_ubuf", Pipe::V, "dst src sid:4 nBurst:12 lenBurst:16 srcGap:16 dstGap:16",
            copyBlocks);
  table.add("set_va_reg_sb", Pipe::V, "register:3 addresses", loadAddresses);
  for (int64_t size : {1, 2, 4})
    table.add("scatter_vnchwconv_b" + std::to_string(8 * size), Pipe::V,
              std::string("dst:3 src:3 repeat:8 dstStride:16 srcStride:16") +
                  (size == 1 ? " dstHighHalf:1 srcHighHalf:1" : ""),
              [size](Call &call) { transpose(call, size); });
}

} // namespace ptoc::emu
