// Products with the scales of IR/Scales.h.
#include "IR/Scales.h"
#include "Interpreter/Operations.h"
#include "Support/Elements.h"

namespace ptoc::reference {
namespace {

/// `x` times its scales, in f32.
Tensor timesPairs(const Tensor &x, const Tensor &pairs, size_t depthAxis) {
  const int64_t perByte = x.dtype == DType::U8 ? 2 : 1;
  require(x.valid[depthAxis] <= pairs.valid[depthAxis] * depthPerScales(x.dtype), "it has too few scales");
  Layout layout{DType::F32, x.shape, x.valid};
  for (size_t axis = 0; axis < x.rank(); ++axis)
    if (axis != depthAxis && x.shape[axis] == 1) {
      layout.shape[axis] = pairs.shape[axis];
      layout.valid[axis] = pairs.valid[axis];
    }
  Extents extent = layout.valid;
  const Tensor codes = x.stretched(extent);
  extent[depthAxis] = pairs.valid[depthAxis];
  const Tensor scales = pairs.stretched(extent);
  layout.shape[depthAxis] *= perByte;
  layout.valid[depthAxis] *= perByte;
  Tensor y = Tensor::allocate(layout);
  Extents index(y.rank(), 0);
  const auto byteOf = [&](const Tensor &tensor, int64_t depth, int64_t byte) {
    for (size_t axis = 0; axis < index.size(); ++axis)
      byte += (axis == depthAxis ? depth : index[axis]) * tensor.strides[axis];
    return loadAs<uint8_t>(tensor.data + byte);
  };
  forEachElement(
      [&](std::byte *out) {
        const int64_t depth = index[depthAxis], group = depth / ScaleGroup;
        const uint8_t code = byteOf(codes, depth / perByte, 0);
        const float value = perByte == 2 ? decodeFloat(DType::F4E2M1, code >> depth % 2 * 4 & 15)
                                         : decodeFloat(x.dtype, code);
        storeAs(out, value * decodeFloat(DType::F8E8M0, byteOf(scales, group / 2, group % 2)));
        advance(index, y.valid);
      },
      y);
  return y;
}

} // namespace

Tensor matmulWithPairedScales(const Tensor &a, const Tensor &b, const Tensor &aScales, const Tensor &bScales,
                              const Layout &result) {
  return matmul(timesPairs(a, aScales, a.rank() - 1), timesPairs(b, bScales, b.rank() - 2), result);
}

} // namespace ptoc::reference
