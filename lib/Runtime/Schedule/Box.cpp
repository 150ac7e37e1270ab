#include "Runtime/Schedule/Box.h"

namespace ptoc::runtime {
namespace {

struct ByteAxis {
  int64_t stride;
  int64_t reach; ///< From the first element to the last.
};

/// The axes along which a region moves, in order of stride.
class ByteAxes {
public:
  /// False if there is no room, or on overflow.
  bool add(int64_t extent, int64_t stride, int64_t elementSize) {
    ByteAxis axis{};
    if (count == axes.size() || stride < 0 || __builtin_mul_overflow(stride, elementSize, &axis.stride) ||
        __builtin_mul_overflow(axis.stride, extent - 1, &axis.reach) ||
        __builtin_add_overflow(total, axis.reach, &total))
      return false;
    size_t at = count++;
    for (; at > 0 && axes[at - 1].stride > axis.stride; --at)
      axes[at] = axes[at - 1];
    axes[at] = axis;
    return true;
  }

  const ByteAxis *begin() const { return axes.data(); }
  const ByteAxis *end() const { return axes.data() + count; }
  int64_t reach() const { return total; }

private:
  std::array<ByteAxis, size_t{2} * MaxRank> axes;
  size_t count = 0;
  int64_t total = 0;
};

/// A stride is a pitch if it steps over a gap.
void adoptPitches(const ByteAxes &axes, int64_t elementSize, Pitches &pitches) {
  int64_t span = elementSize;
  for (const ByteAxis &axis : axes) {
    if (axis.stride > span) {
      const auto slot =
          std::ranges::find_if(pitches, [&](int64_t pitch) { return pitch == 0 || pitch == axis.stride; });
      if (slot != pitches.end())
        *slot = axis.stride;
    }
    span += axis.reach;
  }
}

Box project(int64_t offset, int64_t elementSize, const ByteAxes &axes, const Pitches &pitches) {
  Box box = Box::everything();
  box.begin[0] = offset;
  box.end[0] = offset + elementSize + axes.reach();
  for (size_t i = 0; i < pitches.size() && pitches[i] != 0; ++i) {
    const int64_t pitch = pitches[i], column = floorMod(offset, pitch);
    int64_t width = elementSize;
    for (const ByteAxis &axis : axes)
      if (axis.stride < pitch || axis.stride % pitch != 0)
        width += axis.reach;
    if (width > pitch - column)
      continue; // It wraps around, and may touch any column.
    box.begin[i + 1] = column;
    box.end[i + 1] = column + width;
  }
  return box;
}

} // namespace

std::optional<Box> boxOf(const control::StridedRegion &region, const int64_t *registers, Pitches &pitches) {
  const int64_t elementSize = region.elementSize;
  ByteAxes axes;
  bool isBounded = true;
  for (const control::FootprintAxis &axis : region.axes) {
    const int64_t extent = registers[axis.extent], stride = registers[axis.stride];
    if (extent <= 0)
      return std::nullopt;
    if (extent > 1 && stride != 0)
      isBounded &= axes.add(extent, stride, elementSize);
  }
  int64_t offset = 0, span = 0, end = 0;
  if (!isBounded || __builtin_mul_overflow(registers[region.offset], elementSize, &offset) ||
      __builtin_add_overflow(elementSize, axes.reach(), &span) || __builtin_add_overflow(offset, span, &end))
    return Box::everything();
  adoptPitches(axes, elementSize, pitches);
  return project(offset, elementSize, axes, pitches);
}

Box boxOf(int64_t offset, int64_t size, const Pitches &pitches) {
  return project(offset, size, ByteAxes(), pitches);
}

} // namespace ptoc::runtime
