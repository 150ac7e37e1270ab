#include "Runtime/CApi/Placement.h"

#include <algorithm>
#include <functional>

namespace ptoc::capi {
namespace {

/// The length in bytes of the part of each stretch of `pitch` bytes that the tensor can touch, counted from
/// its first element's place in such a stretch.
int64_t spanWithin(const Placement &tensor, int64_t pitch) {
  int64_t span = tensor.elementSize, stride = tensor.elementSize;
  for (int axis = tensor.rank - 1; axis >= 0; stride *= tensor.whole[axis--])
    if (stride % pitch != 0)
      span += (tensor.shape[axis] - 1) * stride;
  return span;
}

/// Whether some stride of `a` is a period in which each keeps to a part of its own.
bool interleave(const Placement &a, const Placement &b) {
  const auto distance =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(b.data) - reinterpret_cast<uintptr_t>(a.data));
  int64_t pitch = a.elementSize;
  for (int axis = a.rank - 1; axis > 0; --axis) {
    pitch *= a.whole[axis];
    const int64_t start = (distance % pitch + pitch) % pitch;
    if (spanWithin(a, pitch) <= start && start + spanWithin(b, pitch) <= pitch)
      return true;
  }
  return false;
}

} // namespace

uint32_t Placement::stridedAxes() const {
  int axis = rank - 1;
  while (axis > 0 && whole[axis] == shape[axis])
    --axis;
  return std::max(axis, 0);
}

bool Placement::hasSameElements(const Placement &other) const {
  return data == other.data && card == other.card && shape == other.shape && whole == other.whole;
}

bool Placement::mayOverlap(const Placement &other) const {
  return data && other.data && card == other.card && std::less()(data, other.data + other.bytes) &&
         std::less()(other.data, data + bytes) && !interleave(*this, other) && !interleave(other, *this);
}

std::optional<Placement::Sizes> wholeAround(std::span<const int64_t> shape,
                                            std::span<const int64_t> strides) {
  Placement::Sizes whole{};
  whole[0] = shape[0];
  if (shape.back() > 1 && strides.back() != 1)
    return std::nullopt;
  int64_t stride = 1;
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    // An axis of size 1 may have any stride. It is dense if the next longer axis allows that.
    size_t outer = axis - 1;
    while (outer > 0 && shape[outer] == 1)
      --outer;
    whole[axis] = shape[axis];
    if (shape[outer] == 1)
      continue;
    if (strides[outer] % stride != 0 || strides[outer] / stride < shape[axis])
      return std::nullopt;
    if (outer == axis - 1 || strides[outer] / stride % shape[axis] != 0)
      whole[axis] = strides[outer] / stride;
    stride *= whole[axis];
  }
  return whole;
}

} // namespace ptoc::capi
