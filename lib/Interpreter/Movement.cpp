#include "Interpreter/Element.h"
#include "Interpreter/Operations.h"
#include "Support/Error.h"

namespace ptoc::reference {
namespace {

Tensor withLayout(Tensor x, const Layout &layout) {
  static_cast<Layout &>(x) = layout;
  return x;
}

int64_t elementCount(llvm::ArrayRef<int64_t> shape) {
  int64_t count = 1;
  for (int64_t size : shape)
    require(!__builtin_mul_overflow(count, size, &count), "its shape has too many elements");
  return count;
}

/// The strides of `x` in `shape`, if that only adds or drops axes of size 1.
std::optional<Tensor> regroupUnitAxes(const Tensor &x, const Extents &shape) {
  Tensor y{{x.dtype, shape, Extents(shape.size(), 1)}, Extents(shape.size(), 0), x.data, x.storage};
  size_t from = 0;
  for (size_t to = 0; to < shape.size(); ++to) {
    if (shape[to] == 1)
      continue;
    while (from < x.rank() && x.shape[from] == 1)
      ++from;
    if (from == x.rank() || x.shape[from] != shape[to])
      return std::nullopt;
    y.valid[to] = x.valid[from];
    y.strides[to] = x.strides[from++];
  }
  return y;
}

Tensor reshapeByPosition(const Tensor &x, const Layout &result) {
  Tensor y = Tensor::allocate(result);
  Extents index(y.rank(), 0);
  const auto fetch = [&](std::byte *out) {
    int64_t position = 0;
    for (size_t axis = 0; axis < y.rank(); ++axis)
      position = position * y.shape[axis] + index[axis];
    const std::byte *in = x.data;
    for (size_t axis = x.rank(); axis-- > 0; position /= x.shape[axis]) {
      require(position % x.shape[axis] < x.valid[axis], "it reads an element that is not valid");
      in += position % x.shape[axis] * x.strides[axis];
    }
    std::memcpy(out, in, sizeOf(y.dtype));
    advance(index, y.valid);
  };
  forEachElement(fetch, y);
  return y;
}

/// The reference keeps a byte for each four-bit element. These go to and from the bytes that hold two.
Tensor packed(const Tensor &x) {
  Layout layout{DType::U8, x.shape, x.valid};
  layout.shape.back() /= 2;
  layout.valid.back() /= 2;
  Tensor pairs = Tensor::allocate(layout), lows = x;
  lows.strides.back() *= 2;
  const auto join = [&](std::byte *out, const std::byte *in) {
    *out = (*in & std::byte{15}) | in[x.strides.back()] << 4;
  };
  forEachElement(join, pairs, lows);
  return pairs;
}

Tensor unpacked(const Tensor &x, DType dtype) {
  Layout layout{dtype, x.shape, x.valid};
  for (int64_t *size : {&layout.shape.back(), &layout.valid.back()})
    *size *= 2 * sizeOf(x.dtype);
  Tensor codes = Tensor::allocate(layout);
  unpackCodes(x.clone().data, {codes.data, static_cast<size_t>(codes.denseBytes())});
  return codes;
}

/// Calls `visit` with each element of `dense` and the element of `indexed` that its index selects.
template <typename Visit>
void forEachIndexed(const Tensor &dense, const Tensor &indexed, const Indexing &indexing, Visit &&visit) {
  const size_t axis = indexing.axis;
  Extents extent = dense.valid;
  require(extent.size() == indexed.rank(), "the ranks differ");
  const int64_t size = extent[axis] = indexed.valid[axis], stride = indexed.strides[axis];
  Tensor starts = indexed.first(extent);
  starts.strides[axis] = 0;
  const auto select = [&](std::byte *element, const std::byte *at, std::byte *start) {
    const auto index = load<int64_t>(indexing.index.dtype, at);
    if (index == indexing.skip)
      return;
    if (index < 0 || index >= size)
      throw Error(ErrorCode::InvalidGraph, "the index " + std::to_string(index) +
                                               " is outside the valid extent " + std::to_string(size));
    visit(element, start + index * stride);
  };
  forEachElement(select, dense, indexing.index.stretched(dense.valid), starts);
}

} // namespace

Tensor view(const Tensor &x, llvm::ArrayRef<int64_t> offset, llvm::ArrayRef<int64_t> steps,
            const Layout &result) {
  return withLayout(x.window(offset, result.valid, steps), result);
}

Tensor reshape(const Tensor &x, const Layout &result) {
  require(!isEmpty(x.valid), "its operand is empty");
  require(elementCount(x.shape) == elementCount(result.shape), "it changes the number of elements");
  if (const std::optional<Tensor> regrouped = regroupUnitAxes(x, result.shape))
    return regrouped->first(result.valid);
  if (x.valid != x.shape)
    return reshapeByPosition(x, result);
  const Tensor dense = x.isDense() ? x : x.clone();
  Tensor y = Tensor::wrap({x.dtype, result.shape, result.shape}, dense.data,
                          elementCount(x.shape) * sizeOf(x.dtype));
  y.storage = dense.storage;
  return y.first(result.valid);
}

Tensor permute(const Tensor &x, llvm::ArrayRef<int64_t> order, const Layout &result) {
  Tensor y = x;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    y.valid[axis] = x.valid[order[axis]];
    y.strides[axis] = x.strides[order[axis]];
  }
  return withLayout(y.first(result.valid), result);
}

Tensor broadcast(const Tensor &x, const Layout &result) {
  return withLayout(x.stretched(result.valid), result);
}

Tensor bitcast(const Tensor &x, const Layout &result) {
  if (isPacked(x.dtype) != isPacked(result.dtype))
    return bitcast(isPacked(x.dtype) ? packed(x) : unpacked(x, result.dtype), result);
  Tensor y = x.strides.back() == sizeOf(x.dtype) ? x : x.clone();
  y.valid.back() = x.valid.back() * sizeOf(x.dtype) / sizeOf(result.dtype);
  y.strides.back() = sizeOf(result.dtype);
  return withLayout(y.first(result.valid), result);
}

Tensor concat(llvm::ArrayRef<const Tensor *> pieces, size_t axis, const Layout &result) {
  Tensor y = Tensor::allocate(result);
  Extents offset(y.rank(), 0), extent = y.valid;
  for (const Tensor *piece : pieces) {
    extent[axis] = std::min(piece->shape[axis], y.valid[axis] - offset[axis]);
    copyElements(piece->first(extent), y.window(offset, extent));
    offset[axis] += extent[axis];
  }
  return y;
}

Tensor gather(const Tensor &x, const Indexing &indexing, const Layout &result) {
  Tensor y = Tensor::allocate(result);
  forEachIndexed(y, x, indexing,
                 [&](std::byte *out, const std::byte *in) { std::memcpy(out, in, sizeOf(y.dtype)); });
  return y;
}

void scatter(const Tensor &x, const Indexing &indexing, llvm::ArrayRef<int64_t> extent, bool adds,
             const Tensor &buffer) {
  forEachIndexed(x.stretched(extent), buffer, indexing,
                 [&](const std::byte *in, std::byte *out) { putElement(buffer.dtype, out, in, adds); });
}

} // namespace ptoc::reference
