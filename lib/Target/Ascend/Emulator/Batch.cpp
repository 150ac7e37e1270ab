#include "Target/Ascend/Emulator/Batch.h"

#include "Target/Ascend/Isa/Tasks.h"

namespace ptoc::emu {

Batch::Batch(const isa::Program &program, int cubeCores, std::span<const Wave> waves,
             std::span<int64_t> table)
    : signals(cubeCores) {
  const auto add = [&](const void *start, int64_t size) {
    const auto begin = reinterpret_cast<int64_t>(start);
    ByteRange &bytes = buffers[begin].bytes;
    bytes = {begin, std::max(bytes.end, begin + size)};
    return bytes;
  };
  add(table.data(), static_cast<int64_t>(table.size_bytes()));

  std::vector<isa::TaskEffects> effects;
  effects.reserve(program.tasks.size());
  for (const TaskInfo &task : program.tasks)
    effects.push_back(isa::effectsOf(program, task));
  ByteMap<bool> written;
  for (const Wave &wave : waves)
    for (const Dispatch &dispatch : wave)
      for (uint32_t i = 0; i < dispatch.buffers.size(); ++i)
        if (const ByteRange bytes = add(dispatch.buffers[i], dispatch.bufferBytes[i]);
            effects[dispatch.task].stored.contains(i) && bytes.begin < bytes.end)
          written.assign(bytes, true);
  for (auto &[start, buffer] : buffers)
    buffer.mayBeWritten = written.find(buffer.bytes, std::identity()).has_value();
}

const Batch::Buffer &Batch::bufferAt(int64_t start) const {
  const auto found = buffers.find(start);
  if (found == buffers.end())
    throw Fault{"its buffer is none of this launch"};
  return found->second;
}

const Batch::Buffer &Batch::bufferAround(int64_t address) const {
  for (auto entry = std::make_reverse_iterator(buffers.upper_bound(address)); entry != buffers.rend();
       ++entry)
    if (address < entry->second.bytes.end)
      return entry->second;
  throw Fault{"its address in GM is outside all buffers of this launch"};
}

int64_t Batch::lineOf(int64_t address) const {
  return address - (address - bufferAround(address).bytes.begin) % ScalarCaches::LineBytes;
}

} // namespace ptoc::emu
