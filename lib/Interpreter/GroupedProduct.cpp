#include "Interpreter/GroupedProduct.h"

#include "IR/GroupedProduct.h"
#include "Interpreter/Element.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::reference {
namespace {

template <typename Number>
Number at(const Tensor &x, int64_t row, int64_t column) {
  require(row < x.valid[0] && column >= 0 && column < x.valid[1], "an operand is too small");
  return load<Number>(x.dtype, x.data + row * x.strides[0] + column * x.strides[1]);
}

} // namespace

Tensor multiplyGroups(const Op &op, llvm::ArrayRef<const Tensor *> operands, int64_t pitch,
                      const Layout &result) {
  const int64_t group = op.get(grouped::group).value_or(0), span = op.get(grouped::span).value_or(0),
                flip = op.get(grouped::flip).value_or(0), offset = op.get(grouped::offset).value_or(0);
  const auto fits = [](const auto &operand) {
    return operand.value()->rank() == 2 && isFloat(operand.value()->dtype) == (operand.index() >= 2);
  };
  require(operands.size() == 4 && llvm::all_of(llvm::enumerate(operands), fits) && result.rank() == 2 &&
              result.dtype == DType::F32 && span >= 0 && span <= INT32_MAX,
          "it takes two tiles of integers and two of floats, and gives one of f32");
  const auto code = [&](int64_t line, int64_t k) {
    if (span == 0)
      return wrappedTo(DType::I8, at<int64_t>(*operands[1], line, k) ^ flip);
    const auto byte = at<int64_t>(*operands[1], line, k / (2 * span) * span + k % span);
    return ((byte >> k / span % 2 * 4 & 15) ^ flip) - offset;
  };

  const Tensor product = Tensor::allocate(result);
  Extents index(2, 0);
  forEachElement(
      [&](std::byte *out) {
        double total = 0;
        for (int64_t g = 0; g < operands[2]->valid[1]; ++g) {
          int64_t dot = 0;
          for (int64_t k = 0; k < group; ++k)
            dot += at<int64_t>(*operands[0], index[0], g * pitch + k) * code(index[1], g * group + k);
          total += static_cast<double>(dot) * at<double>(*operands[2], index[0], g) *
                   at<double>(*operands[3], index[1], g);
        }
        store(DType::F32, out, total);
        advance(index, result.valid);
      },
      product);
  return product;
}

} // namespace ptoc::reference
