#include "Interpreter/Tensor.h"

#include "Runtime/Module/Signature.h"
#include "Support/Error.h"

#include <cstring>

namespace ptoc::reference {
namespace {

[[noreturn]] void outOfMemory(const Layout &layout) {
  throw Error(ErrorCode::OutOfMemory, "the reference has no memory for a tensor of " +
                                          std::string(nameOf(layout.dtype)) + formatShape(layout.valid));
}

/// Sets the strides of `tensor` and gives its size in bytes.
int64_t layOutDensely(Tensor &tensor) {
  tensor.strides.assign(tensor.rank(), 0);
  if (isEmpty(tensor.valid))
    return 0;
  int64_t bytes = sizeOf(tensor.dtype);
  for (size_t axis = tensor.rank(); axis-- > 0;) {
    tensor.strides[axis] = bytes;
    if (__builtin_mul_overflow(bytes, tensor.valid[axis], &bytes))
      outOfMemory(tensor);
  }
  return bytes;
}

} // namespace

void require(bool holds, const char *rule) {
  if (!holds)
    throw Error(ErrorCode::InvalidGraph, rule);
}

Tensor Tensor::allocate(Layout layout) {
  Tensor tensor{std::move(layout)};
  tensor.storage = std::make_shared<Storage>();
  tensor.data = static_cast<std::byte *>(std::calloc(std::max<int64_t>(layOutDensely(tensor), 1), 1));
  if (!tensor.data)
    outOfMemory(tensor);
  tensor.storage->owned.reset(tensor.data);
  return tensor;
}

Tensor Tensor::wrap(Layout layout, std::byte *memory, size_t bytes) {
  Tensor tensor{std::move(layout), {}, memory, std::make_shared<Storage>()};
  require(static_cast<size_t>(layOutDensely(tensor)) <= bytes, "a parameter is larger than its argument");
  return tensor;
}

Tensor Tensor::window(llvm::ArrayRef<int64_t> offset, llvm::ArrayRef<int64_t> extent) const {
  require(offset.size() == rank() && extent.size() == rank(), "the ranks differ");
  require(llvm::all_of(extent, [](int64_t size) { return size >= 0; }), "an extent is negative");
  Tensor part = *this;
  part.valid.assign(extent.begin(), extent.end());
  if (isEmpty(extent))
    return part;
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (offset[axis] < 0 || extent[axis] > valid[axis] - offset[axis])
      throw Error(ErrorCode::InvalidGraph, formatShape(extent) + " elements at " + formatShape(offset) +
                                               " lie outside the valid extents " + formatShape(valid));
    part.data += offset[axis] * strides[axis];
  }
  return part;
}

Tensor Tensor::window(llvm::ArrayRef<int64_t> offset, llvm::ArrayRef<int64_t> extent,
                      llvm::ArrayRef<int64_t> steps) const {
  Extents spans(extent);
  for (auto [span, step] : llvm::zip_equal(spans, steps))
    require(span <= 0 ||
                (!__builtin_mul_overflow(span - 1, step, &span) && !__builtin_add_overflow(span, 1, &span)),
            "its steps reach too far");
  Tensor part = window(offset, spans);
  part.valid.assign(extent.begin(), extent.end());
  for (auto [stride, count, step] : llvm::zip_equal(part.strides, extent, steps))
    stride *= count > 1 ? step : 1;
  return part;
}

Tensor Tensor::first(llvm::ArrayRef<int64_t> extent) const { return window(Extents(rank(), 0), extent); }

Tensor Tensor::stretched(llvm::ArrayRef<int64_t> extent) const {
  Tensor wide = *this;
  for (size_t axis = 0; axis < std::min(rank(), extent.size()); ++axis) {
    if (shape[axis] == 1 && valid[axis] == 1) {
      wide.valid[axis] = extent[axis];
      wide.strides[axis] = 0;
    }
  }
  return wide.first(extent);
}

Tensor Tensor::lineStarts(size_t axis) const {
  Tensor starts = *this;
  starts.valid[axis] = 1;
  return starts;
}

bool Tensor::isDense() const {
  int64_t expected = sizeOf(dtype);
  for (size_t axis = rank(); axis-- > 0;) {
    if (valid[axis] != 1 && strides[axis] != expected)
      return false;
    expected *= valid[axis];
  }
  return true;
}

int64_t Tensor::denseBytes() const {
  Tensor dense = *this;
  return layOutDensely(dense);
}

Tensor Tensor::clone() const {
  Tensor copy = allocate(*this);
  copyElements(*this, copy);
  return copy;
}

void advance(Extents &index, llvm::ArrayRef<int64_t> extent) {
  for (size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < extent[axis])
      return;
    index[axis] = 0;
  }
}

void copyElements(const Tensor &from, const Tensor &to) {
  require(from.dtype == to.dtype, "the element types differ");
  const int64_t size = sizeOf(to.dtype);
  const size_t last = to.rank() - 1;
  if (isEmpty(to.valid))
    return;
  const bool wholeLines = from.strides[last] == size && to.strides[last] == size;
  const int64_t bytes = wholeLines ? size * to.valid[last] : size;
  forEachElement([&](std::byte *target, const std::byte *source) { std::memcpy(target, source, bytes); },
                 wholeLines ? to.lineStarts(last) : to, from);
}

} // namespace ptoc::reference
