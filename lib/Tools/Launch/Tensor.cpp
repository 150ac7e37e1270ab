#include "Tools/Launch/Tensor.h"

#include "Support/Elements.h"

#include <charconv>

namespace ptoc::launch {

Tensor::Tensor(std::string name, DType dtype, std::vector<int64_t> shape)
    : Values(std::move(shape)), name(std::move(name)), dtype(dtype),
      byteCount(denseBytes(this->shape, sizeOf(dtype)).value()), pages(byteCount) {}

Tensor Tensor::clone() const {
  Tensor copy(name, dtype, shape);
  std::ranges::copy(bytes(), copy.bytes().begin());
  return copy;
}

Tensor Tensor::widened() const {
  Tensor wide(name, DType::F32, shape);
  for (int64_t i = 0, count = size(); i < count; ++i)
    storeAs(wide.element(i), loadFloat(element(i), dtype));
  return wide;
}

long double Tensor::valueAt(int64_t index) const {
  if (isFloat(dtype))
    return loadFloat(element(index), dtype);
  return loadInteger(element(index), dtype);
}

std::string Tensor::textAt(int64_t index) const {
  if (!isFloat(dtype)) {
    const int64_t value = loadInteger(element(index), dtype);
    return dtype != DType::Bool ? std::to_string(value) : value ? "true" : "false";
  }
  char text[32];
  return {text, std::to_chars(text, std::end(text), loadFloat(element(index), dtype)).ptr};
}

std::string Tensor::heading() const { return name + ": " + std::string(nameOf(dtype)) + formatShape(shape); }

std::string preview(const Tensor &tensor) {
  constexpr int64_t Edge = 4;
  const int64_t size = tensor.size();
  std::string text = tensor.heading() + " = [";
  for (int64_t i = 0; i < size; ++i) {
    if (i == Edge && size > 2 * Edge) {
      text += ", ...";
      i = size - Edge;
    }
    text += (i ? ", " : "") + tensor.textAt(i);
  }
  text += "]\n";
  if (size <= 2 * Edge)
    return text;

  int64_t nans = 0, lowest = -1, highest = -1;
  long double low = 0, high = 0;
  for (int64_t i = 0; i < size; ++i) {
    const long double value = tensor.valueAt(i);
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    if (lowest < 0 || value < low)
      std::tie(lowest, low) = std::pair(i, value);
    if (highest < 0 || value > high)
      std::tie(highest, high) = std::pair(i, value);
  }
  if (nans == size)
    return text + "  all NaN\n";
  return text + "  min " + tensor.textAt(lowest) + ", max " + tensor.textAt(highest) +
         (nans ? ", " + std::to_string(nans) + " NaN\n" : "\n");
}

} // namespace ptoc::launch
