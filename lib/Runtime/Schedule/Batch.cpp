#include "Runtime/Schedule/Batch.h"

#include <numeric>

namespace ptoc::runtime {

void Batch::add(const control::Call &call, const int64_t *registers, std::span<Buffer> buffers) {
  gatherAccesses(call, registers, buffers);
  const uint32_t wave = placeAccesses(call.canFail && fence > 0 ? fence - 1 : fence);
  if (call.canFail)
    fence = wave;
  waveCount = std::max(waveCount, wave);
  calls.push_back({&call, registers[call.gridSize], addresses.size(), scalars.size(), wave});
  for (control::BufferId id : call.buffers) {
    const Buffer &buffer = use(buffers[id]);
    addresses.push_back(buffer.data);
    sizes.push_back(buffer.bytes);
    allocations.push_back(buffer.allocation);
  }
  for (Reg reg : call.scalars)
    scalars.push_back(registers[reg]);
}

Buffer &Batch::use(Buffer &buffer) const {
  if (!uses(buffer)) {
    buffer.batch = number;
    buffer.reads = buffer.writes = 0;
  }
  return buffer;
}

void Batch::gatherAccesses(const control::Call &call, const int64_t *registers, std::span<Buffer> buffers) {
  accesses.clear();
  for (const control::Footprint &footprint : call.footprints) {
    Buffer &buffer = use(buffers[footprint.buffer]);
    if (buffer.isReadOnly)
      continue;
    const std::optional<Box> box =
        footprint.region ? boxOf(*footprint.region, registers, buffer.pitches) : Box::everything();
    if (!box)
      continue;
    // An update in place is tracked as its write alone, which conflicts with all that its read does.
    if (!accesses.empty() && accesses.back().buffer == &buffer && accesses.back().box == *box)
      accesses.back().isWrite |= footprint.isWrite;
    else
      accesses.push_back({*box, &buffer, footprint.isWrite});
  }
}

uint32_t Batch::placeAccesses(uint32_t latest) {
  for (const auto &[box, buffer, isWrite] : accesses) {
    latest = index.latestWave(buffer->writes, box, latest);
    if (isWrite)
      latest = index.latestWave(buffer->reads, box, latest);
  }
  for (const auto &[box, buffer, isWrite] : accesses) {
    index.add(isWrite ? buffer->writes : buffer->reads, box, latest + 1);
    if (isWrite)
      buffer->copyLastsUntil = std::min(buffer->copyLastsUntil, number);
  }
  return latest + 1;
}

bool Batch::mayWrite(const Buffer &buffer, int64_t offset, int64_t size) const {
  return uses(buffer) && index.latestWave(buffer.writes, boxOf(offset, size, buffer.pitches), 0) > 0;
}

bool Batch::refreshCopy(Buffer &buffer) const {
  if (buffer.copyLastsUntil >= number)
    return false;
  buffer.copyLastsUntil = uses(buffer) && buffer.writes != 0 ? number : UINT64_MAX;
  return true;
}

std::span<const Wave> Batch::waves() {
  // A counting sort, which keeps program order within a wave.
  waveEnds.assign(waveCount + 1, 0);
  for (const PendingCall &pending : calls)
    ++waveEnds[pending.wave];
  std::partial_sum(waveEnds.begin(), waveEnds.end(), waveEnds.begin());

  dispatches.resize(calls.size());
  sorted.clear();
  for (uint32_t wave = 1; wave <= waveCount; ++wave)
    sorted.emplace_back(dispatches.data() + waveEnds[wave - 1], waveEnds[wave] - waveEnds[wave - 1]);
  for (const auto &[call, gridSize, firstBuffer, firstScalar, wave] : calls)
    dispatches[waveEnds[wave - 1]++] = {call->task,
                                        gridSize,
                                        {addresses.data() + firstBuffer, call->buffers.size()},
                                        {sizes.data() + firstBuffer, call->buffers.size()},
                                        {scalars.data() + firstScalar, call->scalars.size()},
                                        {allocations.data() + firstBuffer, call->buffers.size()},
                                        call};
  return sorted;
}

void Batch::clear() {
  ++number;
  waveCount = fence = 0;
  index.clear();
  calls.clear();
  addresses.clear();
  sizes.clear();
  allocations.clear();
  scalars.clear();
}

} // namespace ptoc::runtime
