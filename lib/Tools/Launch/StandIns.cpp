#include "Tools/Launch/StandIns.h"

#include "Tools/Launch/Npy.h"

#include <cmath>

namespace ptoc::launch {
namespace {

enum class Form : uint8_t {
  Unfit,
  Itself,
  Numbers, ///< In a wider type.
  Bytes,   ///< As `u8`, packed as the parameter is.
  Codes,   ///< One in each byte, as `ml_dtypes` saves them.
};

Form formOf(DType dtype, const TensorSource &source) {
  const StoredTensor &stored = *source.stored;
  if (stored.type == nameOf(dtype))
    return Form::Itself;
  const bool isNumpy = source.file->format() != TensorFile::Format::Safetensors;
  if (stored.type == nameOf(npyTypeFor(dtype)) && (isNumpy || isInteger(dtype)))
    return Form::Numbers;
  if (!isCoded(dtype))
    return Form::Unfit;
  if (stored.type == "u8")
    return isPacked(dtype) && stored.shape.empty() ? Form::Unfit : Form::Bytes;
  return stored.type == "void8" ? Form::Codes : Form::Unfit;
}

std::optional<Tensor> narrowed(const Tensor &wide, DType dtype) {
  Tensor narrow(wide.name, dtype, wide.shape);
  for (int64_t i = 0; i < wide.size(); ++i) {
    const long double value = wide.valueAt(i);
    narrow.setValue(i, value);
    if (std::isnan(value) ? !hasNan(dtype) : narrow.valueAt(i) != value)
      return std::nullopt;
  }
  return narrow;
}

Tensor readCodes(DType dtype, const TensorSource &source, const std::string &name) {
  StoredTensor stored = *source.stored;
  stored.type = "u8";
  const Tensor bytes = source.file->read(stored, name);
  Tensor tensor(name, dtype, shapeAs(dtype, source).value());
  if (formOf(dtype, source) == Form::Bytes)
    std::ranges::copy(bytes.bytes(), tensor.bytes().begin());
  else
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.setBits(i, bytes.bitsAt(i));
  return tensor;
}

} // namespace

std::optional<std::vector<int64_t>> shapeAs(DType dtype, const TensorSource &source) {
  const Form form = formOf(dtype, source);
  if (form == Form::Unfit)
    return std::nullopt;
  std::vector<int64_t> shape = source.stored->shape;
  if (form == Form::Bytes && isPacked(dtype) &&
      (__builtin_mul_overflow(shape.back(), 2, &shape.back()) || !denseBytes(shape, 1)))
    return std::nullopt;
  return shape;
}

std::optional<Tensor> readAs(DType dtype, const TensorSource &source, const std::string &name) {
  const Form form = formOf(dtype, source);
  if (form == Form::Bytes || form == Form::Codes)
    return readCodes(dtype, source, name);
  Tensor tensor = source.file->read(*source.stored, name);
  return form == Form::Numbers ? narrowed(tensor, dtype) : std::move(tensor);
}

std::unique_ptr<Values> readValuesFor(DType dtype, const TensorSource &source, const std::string &name) {
  if (const Form form = formOf(dtype, source);
      (form == Form::Bytes || form == Form::Codes) && shapeAs(dtype, source))
    return std::make_unique<Tensor>(readCodes(dtype, source, name));
  return source.file->readValues(*source.stored, name);
}

} // namespace ptoc::launch
