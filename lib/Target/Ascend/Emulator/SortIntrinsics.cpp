// The vector intrinsics that make, merge and split records of a key and an index.
#include "Target/Ascend/Emulator/Lanes.h"
#include "Target/Ascend/Simulator/Records.h"

#include <bit>
#include <cstring>

namespace ptoc::emu {
namespace {

using isa::MergedRuns, isa::setOf, sim::RecordBytes;

/// Each repeat sorts one run. It ignores the mask.
void sortRuns(Call &call) {
  const int64_t keys = call[3] * isa::SortedRun, bytes = keys * sizeOf(call.typeOf(1, setOf(DType::F32)));
  if (keys > 0)
    sim::sortRuns(call.memories.touch(call.ubDestination(0), 0, keys * RecordBytes),
                  call.memories.touch(call.ubSource(1), 0, bytes),
                  call.memories.touch(call.ubSource(2), 0, bytes), call[3]);
}

/// The lengths have 16 bits each. The configuration has the repeats, a bit for each list that takes part, and
/// then whether to stop when one runs out. Each repeat moves on by as much as it merged.
void mergeLists(Call &call) {
  call.typeOf(0, setOf(DType::F32));
  const int64_t repeats = call[3] & 0xFF, enabled = call[3] >> 8;
  if (enabled != 0b11 && enabled != 0b111 && enabled != 0b1111)
    notEmulated("the configuration " + std::to_string(call[3]));
  const int count = std::popcount(static_cast<uint64_t>(enabled));
  std::array<int64_t, MergedRuns> addresses{}, lengths{};
  std::memcpy(addresses.data(), reinterpret_cast<const void *>(call[1]), count * sizeof(int64_t));
  int64_t bytes = 0;
  for (int i = 0; i < count; ++i) {
    lengths[i] = call[2] >> 16 * i & 0xFFFF;
    if (lengths[i] < 1 || lengths[i] > isa::MaxMergedRecords)
      throw Fault{"a list has " + std::to_string(lengths[i]) + " records"};
    bytes += lengths[i] * RecordBytes;
  }
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    std::array<sim::RecordList, MergedRuns> lists;
    for (int i = 0; i < count; ++i) {
      const Pointer list =
          call.memories.inTile(isa::Memory::UB, addresses[i] - call.memories.ubOnHost(), false, RecordBytes);
      lists[i] = {call.memories.touch(list, repeat * bytes, lengths[i] * RecordBytes), lengths[i]};
    }
    sim::mergeRecords(call.memories.touch(call.ubDestination(0), repeat * bytes, bytes), lists);
  }
}

/// The mask counts the elements of the source.
void takeLanes(Call &call) {
  constexpr int64_t EvenPattern = 1, OddPattern = 2;
  const int64_t size = sizeOf(call.typeOf(0, setOf(DType::I16, DType::I32)));
  if (call[3] != 1 || call[4] != 1 || (call[5] != EvenPattern && call[5] != OddPattern))
    notEmulated("anything but the even or the odd elements of one row");
  const Lanes lanes(call, call[3], size);
  lanes.requireNoGaps();
  const std::byte *source = call.memories.touch(call.ubSource(1), 0, lanes.count() * size);
  sim::takeEveryOther(call.memories.touch(call.ubDestination(0), 0, lanes.count() / 2 * size),
                      source + (call[5] == OddPattern ? size : 0), lanes.count() / 2, size);
}

} // namespace

void addSortIntrinsics(Intrinsics &table) {
  table.add("vbitsort", isa::Pipe::V, "dst keys indices repeat:8", sortRuns);
  table.add("vmrgsort4", isa::Pipe::V, "dst lists lengths configuration:13", mergeLists);
  table.add("vreducev2", isa::Pipe::V,
            "dst src picks repeat:16 srcBlockStride:8 pattern:3 srcRepeatStride:16 picksRepeatStride:8",
            takeLanes);
}

} // namespace ptoc::emu
