#include "Target/Ascend/Isa/Region.h"

namespace ptoc::isa {
namespace {

/// The first bytes of `region` in a run that does not begin before it.
std::optional<ByteRange> firstWithin(const Region &region, ByteRange run) {
  int64_t line = region.lines > 1 ? (run.begin - region.start) / region.pitch : 0;
  if (region.start + line * region.pitch + region.lineBytes <= run.begin)
    ++line;
  const int64_t begin = region.start + line * region.pitch;
  if (line >= region.lines || begin >= run.end)
    return std::nullopt;
  return ByteRange{std::max(begin, run.begin), std::min(begin + region.lineBytes, run.end)};
}

} // namespace

std::optional<ByteRange> findOverlap(const Region &a, const Region &b) {
  const Region &early = a.start <= b.start ? a : b, &late = a.start <= b.start ? b : a;
  // With equal pitches, every later line meets what the first one does, or less.
  const int64_t lines = early.pitch == late.pitch ? 1 : late.lines;
  for (int64_t line = 0, begin = late.start; line < lines && begin < early.end(); ++line, begin += late.pitch)
    if (auto common = firstWithin(early, {begin, begin + late.lineBytes}))
      return common;
  return std::nullopt;
}

} // namespace ptoc::isa
