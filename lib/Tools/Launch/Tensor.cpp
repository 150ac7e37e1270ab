#include "Tools/Launch/Tensor.h"

#include "Support/Elements.h"

#include <charconv>

namespace ptoc::launch {

Tensor::Tensor(std::string name, DType dtype, std::vector<int64_t> shape)
    : Values(std::move(shape)), name(std::move(name)), dtype(dtype),
      count(denseBytes(this->shape, 1).value()), byteCount(storedBytes(dtype, count)), pages(byteCount) {}

Tensor Tensor::clone() const {
  Tensor copy(name, dtype, shape);
  std::ranges::copy(bytes(), copy.bytes().begin());
  return copy;
}

Tensor Tensor::widened(DType wide) const {
  Tensor copy(name, wide, shape);
  for (int64_t i = 0; i < count; ++i)
    copy.setValue(i, valueAt(i));
  return copy;
}

uint64_t Tensor::bitsAt(int64_t index) const {
  if (isPacked(dtype))
    return loadAs<uint8_t>(pages.data() + index / 2) >> (index % 2 * 4) & 15;
  uint64_t bits = 0;
  std::memcpy(&bits, element(index), sizeOf(dtype)); // The low bytes come first.
  return bits;
}

void Tensor::setBits(int64_t index, uint64_t bits) const {
  if (!isPacked(dtype)) {
    std::memcpy(element(index), &bits, sizeOf(dtype));
    return;
  }
  std::byte &pair = pages.data()[index / 2];
  const int64_t shift = index % 2 * 4;
  pair = (pair & ~(std::byte{15} << shift)) | (static_cast<std::byte>(bits & 15) << shift);
}

long double Tensor::valueAt(int64_t index) const {
  const auto code = static_cast<std::byte>(isPacked(dtype) ? bitsAt(index) : 0);
  const std::byte *at = isPacked(dtype) ? &code : element(index);
  if (isFloat(dtype))
    return loadFloat(at, dtype);
  return loadInteger(at, dtype);
}

void Tensor::setValue(int64_t index, long double value) const {
  std::byte code{};
  std::byte *at = isPacked(dtype) ? &code : element(index);
  if (isFloat(dtype))
    storeFloat(at, dtype, static_cast<float>(value));
  else
    storeInteger(at, dtype, static_cast<int64_t>(value));
  if (isPacked(dtype))
    setBits(index, std::to_integer<uint64_t>(code));
}

std::string Tensor::textAt(int64_t index) const {
  if (!isFloat(dtype)) {
    const auto value = static_cast<int64_t>(valueAt(index));
    return dtype != DType::Bool ? std::to_string(value) : value ? "true" : "false";
  }
  char text[32];
  return {text, std::to_chars(text, std::end(text), static_cast<float>(valueAt(index))).ptr};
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
