#include "Runtime/Schedule/Workspace.h"

#include <algorithm>
#include <bit>

namespace ptoc::runtime {
namespace {

std::shared_ptr<std::byte> mapPages(int64_t bytes) {
  const auto pages = std::make_shared<Pages>(bytes);
  return {pages, pages->data()};
}

} // namespace

void Workspace::reset(std::optional<LentMemory> loan) {
  lent = loan;
  gaps.clear();
  if (lent)
    gaps.push_back({0, 0, lent->bytes});
  for (size_t chunk = 0; !lent && chunk < chunks.size(); ++chunk)
    gaps.push_back({chunk, 0, chunks[chunk].bytes});
  inUse = peak = 0;
}

bool Workspace::hasRoomFor(int64_t bytes) const {
  return !lent || std::ranges::any_of(gaps, [&](const Range &gap) { return gap.bytes >= bytes; });
}

Workspace::Range Workspace::allocate(int64_t bytes) {
  auto gap = std::ranges::find_if(gaps, [&](const Range &range) { return range.bytes >= bytes; });
  if (gap == gaps.end()) {
    addChunk(bytes);
    gap = gaps.end() - 1;
  }
  const Range range{gap->chunk, gap->offset, bytes};
  gap->offset += bytes;
  gap->bytes -= bytes;
  if (gap->bytes == 0)
    gaps.erase(gap);
  inUse += bytes;
  peak = std::max(peak, lent ? range.offset + bytes : inUse);
  return range;
}

void Workspace::release(Range range) {
  const auto touches = [](const Range &low, const Range &high) {
    return low.chunk == high.chunk && low.offset + low.bytes == high.offset;
  };
  inUse -= range.bytes;
  auto next = std::ranges::lower_bound(gaps, range);
  if (next != gaps.end() && touches(range, *next)) {
    range.bytes += next->bytes;
    next = gaps.erase(next);
  }
  if (next != gaps.begin() && touches(next[-1], range))
    next[-1].bytes += range.bytes;
  else
    gaps.insert(next, range);
}

void Workspace::addChunk(int64_t atLeast) {
  // Geometric sizes keep the chunks few, even when every trip asks for a little more than the last.
  constexpr int64_t SmallestChunk = 256 << 10, LargestSpareChunk = 64 << 20;
  const auto bytes = std::max<int64_t>(std::bit_ceil<uint64_t>(atLeast),
                                       std::clamp(capacity, SmallestChunk, LargestSpareChunk));
  chunks.push_back({memory ? memory->allocate(bytes) : mapPages(bytes), bytes});
  gaps.push_back({chunks.size() - 1, 0, bytes});
  capacity += bytes;
}

} // namespace ptoc::runtime
