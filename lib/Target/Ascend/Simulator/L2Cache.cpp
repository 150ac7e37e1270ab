#include "Target/Ascend/Simulator/L2Cache.h"

#include "Support/ScalarOp.h"

namespace ptoc::sim {

using isa::L2LineBytes;

void L2Cache::reset() {
  buffers.clear();
  arrivals = capacity; // So a line that has never come in counts as pushed out.
}

void L2Cache::discard(std::span<const std::byte> bytes) {
  buffers.erase(buffers.lower_bound(bytes.data()), buffers.lower_bound(bytes.data() + bytes.size()));
  buffers[bytes.data()] = {.isTemporary = true};
}

/// A parameter's line is charged for its way back to GM when it is first written. A temporary's may die in
/// the cache, so it is charged only if it is wanted after being pushed out.
int L2Cache::touch(Line &line, bool isWrite, bool isTemporary) {
  int transfers = 0;
  if (arrivals - line.arrival >= capacity) {
    transfers = (isTemporary && line.isDirty) + !isWrite;
    line = {++arrivals, false};
  }
  if (isWrite && !line.isDirty) {
    transfers += !isTemporary;
    line.isDirty = true;
  }
  return transfers;
}

int64_t L2Cache::access(const std::byte *base, const isa::Region &region, bool isWrite) {
  Buffer &buffer = buffers[base];
  if (const size_t lines = ceilDiv(region.end(), L2LineBytes); buffer.lines.size() < lines)
    buffer.lines.resize(lines);
  int64_t transfers = 0;
  for (int64_t run = 0, start = region.start; run < region.lines; ++run, start += region.pitch)
    for (int64_t line = start / L2LineBytes; line * L2LineBytes < start + region.lineBytes; ++line)
      transfers += touch(buffer.lines[line], isWrite, buffer.isTemporary);
  return transfers * L2LineBytes;
}

} // namespace ptoc::sim
