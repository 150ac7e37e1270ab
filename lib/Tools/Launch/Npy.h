#pragma once

#include "Support/OutputFile.h"
#include "Tools/Launch/StoredTensor.h"
#include "Tools/Launch/Tensor.h"

#include <functional>

namespace ptoc::launch {

bool looksLikeNpy(std::string_view start);
/// Versions 1 to 3. Two-byte opaque elements, which is how NumPy saves `ml_dtypes.bfloat16`, are bf16.
/// `readNext` gives that many more of the array's `totalBytes`, or as many as are left.
StoredTensor readNpyHeader(const std::string &path, uint64_t totalBytes,
                           const std::function<std::string(uint64_t)> &readNext);
/// NumPy cannot name bf16 or the coded types, so its files hold their numbers in a wider one.
constexpr DType npyTypeFor(DType dtype) {
  return dtype != DType::BF16 && !isCoded(dtype) ? dtype : isFloat(dtype) ? DType::F32 : DType::I8;
}
void writeNpy(OutputFile &file, const Tensor &tensor);

} // namespace ptoc::launch
