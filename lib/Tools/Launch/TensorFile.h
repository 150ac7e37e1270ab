#pragma once

#include "Support/InputFile.h"
#include "Tools/Launch/Tensor.h"

namespace ptoc::launch {

/// Where a tensor lies in its file, which has been checked to hold it.
struct StoredTensor {
  std::string name; ///< Empty in an .npy file.
  std::string type; ///< Spelt as in .pto source, but also such as "f64" or "u32".
  int64_t elementSize = 0;
  std::vector<int64_t> shape;
  uint64_t offset = 0, bytes = 0;
  bool isColumnMajor = false;
  bool isBigEndian = false;
};

/// An .npy or safetensors file, told apart by content. Opening it reads only the header.
class TensorFile {
public:
  explicit TensorFile(std::string path);

  const std::string &path() const { return file.path(); }
  bool isNpy() const { return npy; }
  const std::vector<StoredTensor> &tensors() const { return contents; }
  const StoredTensor *find(std::string_view name) const;
  /// The tensor of that name, or else the only one.
  const StoredTensor &choose(const std::string &name) const;
  /// Such as "'a.safetensors' holds x, y".
  std::string describe() const;

  /// The tensor in its own element type, or in f32 if that is f64. Other foreign types are refused.
  Tensor read(const StoredTensor &stored, const std::string &name);

private:
  void readElements(const StoredTensor &stored, std::span<std::byte> elements);

  InputFile file;
  bool npy = false;
  std::vector<StoredTensor> contents;
};

/// A `BadTensorFile` error.
[[noreturn]] void refuseTensorFile(const InputFile &file, const std::string &problem, std::string fix = {});
/// Refuses the file unless the tensor's bytes are as many as its type and shape need.
void requireSize(const InputFile &file, const StoredTensor &stored);

} // namespace ptoc::launch
