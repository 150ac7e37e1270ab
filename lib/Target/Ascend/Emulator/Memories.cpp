#include "Target/Ascend/Emulator/Memories.h"

#include "Target/Ascend/Simulator/Fault.h"
#include "Target/Ascend/Simulator/Kernels.h"

#include <utility>

namespace ptoc::emu {
namespace {

using isa::Memory;
using sim::verbFor;

std::string describe(std::optional<Memory> memory, ByteRange bytes, int64_t origin) {
  return "bytes " + sim::formatRange({bytes.begin - origin, bytes.end - origin}) + " of " +
         (memory ? std::string(nameOf(*memory)) : "its GM buffer");
}

void requireAligned(std::string_view memory, int64_t address, int64_t alignment) {
  if (address % alignment != 0)
    throw Fault{"its address " + std::to_string(address) + " in " + std::string(memory) +
                " is no multiple of " + std::to_string(alignment)};
}

} // namespace

Memories::Memories(const isa::Machine &machine, CoreKind kind) : machine(machine) {
  for (int i = 0; i < isa::MemoryCount; ++i) {
    const auto memory = static_cast<Memory>(i);
    if (!hasMemory(kind, memory))
      continue;
    // The kernels report each scalar access within UB's size of it, so nothing else may lie there.
    const int64_t margin = memory == Memory::UB ? machine.bytesOf(memory) : 0;
    chips[i].storage = std::make_unique_for_overwrite<std::byte[]>(machine.bytesOf(memory) + 2 * margin);
    chips[i].bytes = chips[i].storage.get() + margin;
  }
}

void Memories::begin(Batch &next) {
  batch = &next;
  for (Chip &chip : chips) {
    chip.isDirtied = false;
    chip.history = {};
  }
  clearOperands();
  touches.clear();
}

int64_t Memories::ubOnHost() const {
  return reinterpret_cast<int64_t>(chips[static_cast<int>(Memory::UB)].bytes);
}

void Memories::clearOperands() {
  tiles.clear();
  buffer = nullptr;
}

void Memories::addTile(Memory memory, ByteRange bytes, bool mayBeWritten) {
  Chip &chip = chips[static_cast<int>(memory)];
  if (!chip.bytes || bytes.begin < 0 || bytes.end > machine.bytesOf(memory))
    throw Fault{"a tile has " + describe(memory, bytes, 0) + ", which this core lacks"};
  if (!std::exchange(chip.isDirtied, true))
    sim::poison(chip.bytes, machine.bytesOf(memory), sim::NanPoison);
  tiles.push_back({memory, bytes, mayBeWritten});
}

Pointer Memories::inTile(Memory memory, int64_t address, bool isWrite, int64_t alignment) const {
  requireAligned(nameOf(memory), address, alignment);
  const Tile *longest = nullptr;
  for (const Tile &tile : tiles)
    if (tile.memory == memory && tile.bytes.begin <= address && address < tile.bytes.end &&
        (tile.mayBeWritten || !isWrite) && (!longest || tile.bytes.end > longest->bytes.end))
      longest = &tile;
  if (!longest)
    throw Fault{"it " + verbFor(isWrite) + " at " + std::to_string(address) + " in " +
                std::string(nameOf(memory)) + ", where the instruction has no tile" +
                (isWrite ? " that it may write" : "")};
  return {memory, address, longest->bytes, isWrite};
}

Pointer Memories::inBuffer(int64_t address, bool isWrite, int64_t alignment) const {
  const Batch::Buffer &own = buffer ? *buffer : batch->bufferAround(address);
  requireAligned("its GM buffer", address - own.bytes.begin, alignment);
  return {std::nullopt, address, own.bytes, isWrite, isWrite || own.mayBeWritten};
}

std::byte *Memories::touch(const Pointer &pointer, int64_t offset, int64_t bytes) {
  const ByteRange range{pointer.address + offset, pointer.address + offset + bytes};
  const int64_t origin = pointer.memory ? 0 : pointer.bounds.begin;
  if (range.begin < pointer.bounds.begin || range.end > pointer.bounds.end)
    throw Fault{"it " + verbFor(pointer.isWrite) + " " + describe(pointer.memory, range, origin) +
                (pointer.memory ? ", but its tile has " : ", which has ") +
                sim::formatRange({pointer.bounds.begin - origin, pointer.bounds.end - origin})};

  Touch *last = touches.empty() ? nullptr : &touches.back();
  if (last && last->memory == pointer.memory && last->isWrite == pointer.isWrite &&
      last->bytes.begin <= range.begin && range.begin <= last->bytes.end)
    last->bytes.end = std::max(last->bytes.end, range.end);
  else if (pointer.isRecorded && bytes > 0)
    touches.push_back({pointer.memory, range, pointer.isWrite, origin});
  if (pointer.memory)
    return chips[static_cast<int>(*pointer.memory)].bytes + range.begin;
  return reinterpret_cast<std::byte *>(range.begin);
}

const std::byte *Memories::peek(const Pointer &pointer, int64_t offset, int64_t bytes) {
  const int64_t begin = pointer.address + offset;
  if (begin + bytes > machine.bytesOf(*pointer.memory))
    throw Fault{"it reads " + describe(pointer.memory, {begin, begin + bytes}, 0) + ", past its end"};
  return touch(pointer, offset, std::clamp<int64_t>(pointer.bounds.end - begin, 0, bytes));
}

History &Memories::historyOf(const Touch &touch) {
  return touch.memory ? chips[static_cast<int>(*touch.memory)].history : batch->history;
}

void Memories::commit(const AccessStamp &access, const Pipes &pipes) {
  for (const Touch &touch : touches) {
    if (const auto conflict = historyOf(touch).findConflict(touch.bytes, touch.isWrite, access, pipes)) {
      const AccessStamp &earlier = conflict->earlier;
      throw Fault{"it " + verbFor(touch.isWrite) + " " +
                      describe(touch.memory, conflict->bytes, touch.origin) + ", which " + earlier.intrinsic +
                      " on " + std::string(nameOf(earlier.pipe)) + " " + verbFor(conflict->isWrite) +
                      (earlier.core == access.core ? "" : " on another core") +
                      ", and nothing orders the two",
                  earlier};
    }
    if (!touch.memory && access.pipe != isa::Pipe::S)
      batch->caches.bypass(touch.bytes, touch.isWrite);
  }
  for (const Touch &touch : touches)
    historyOf(touch).record(touch.bytes, touch.isWrite, access);
  touches.clear();
}

} // namespace ptoc::emu
