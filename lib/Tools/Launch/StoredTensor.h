#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptoc::launch {

/// Where a tensor lies in its file, which has been checked to hold it.
struct StoredTensor {
  std::string name;        ///< Empty in an .npy file.
  std::string type;        ///< Spelt as in .pto source, but also such as "f64" or "u64".
  int64_t elementSize = 0; ///< 0 unless the elements are numbers of whole bytes.
  std::vector<int64_t> shape;
  uint64_t offset = 0, bytes = 0;
  int64_t member = 0; ///< Of an .npz file. `offset` counts from the start of that.
  bool isColumnMajor = false;
  bool isBigEndian = false;
};

/// A `BadTensorFile` error.
[[noreturn]] void refuseTensorFile(const std::string &path, const std::string &problem, std::string fix = {});
/// Refuses the file unless the tensor's bytes are as many as its type and shape need.
void requireSize(const std::string &path, const StoredTensor &stored);

} // namespace ptoc::launch
