#pragma once

#include "Runtime/Module/Signature.h"
#include "Support/Memory.h"

namespace ptoc::launch {

/// Numbers in row-major order, of any element type.
class Values {
public:
  explicit Values(std::vector<int64_t> shape) : shape(std::move(shape)) {}
  Values(Values &&) = default;
  Values &operator=(Values &&) = default;
  virtual ~Values() = default;

  /// Exact for every element type.
  virtual long double valueAt(int64_t index) const = 0;
  virtual std::string textAt(int64_t index) const = 0;

  std::vector<int64_t> shape;
};

/// A dense row-major tensor that owns its memory, and starts as zeros.
class Tensor final : public Values {
public:
  /// The size must not overflow.
  Tensor(std::string name, DType dtype, std::vector<int64_t> shape);

  Tensor clone() const;
  /// In a type that holds every value of its own.
  Tensor widened(DType wide) const;

  int64_t size() const { return count; }
  std::span<std::byte> bytes() const { return {pages.data(), byteCount}; }
  std::string_view characters() const { return {reinterpret_cast<const char *>(pages.data()), byteCount}; }
  /// Not for a type of four bits, beyond the first.
  std::byte *element(int64_t index) const { return pages.data() + index * sizeOf(dtype); }
  /// An element's bits, at the low end.
  uint64_t bitsAt(int64_t index) const;
  void setBits(int64_t index, uint64_t bits) const;
  /// Rounds or wraps.
  void setValue(int64_t index, long double value) const;
  long double valueAt(int64_t index) const override;
  std::string textAt(int64_t index) const override;
  /// Such as "y: f32[2, 3]".
  std::string heading() const;

  std::string name;
  DType dtype;

private:
  int64_t count;
  size_t byteCount;
  runtime::Pages pages;
};

/// The first and last few elements, and the range of all.
std::string preview(const Tensor &tensor);

} // namespace ptoc::launch
