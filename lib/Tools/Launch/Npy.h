#pragma once

#include "Support/OutputFile.h"
#include "Tools/Launch/TensorFile.h"

namespace ptoc::launch {

bool looksLikeNpy(std::string_view start);
/// Versions 1 to 3. Two-byte opaque elements, which is how NumPy saves `ml_dtypes.bfloat16`, are bf16.
StoredTensor readNpyHeader(InputFile &file);
/// NumPy has no bf16, so that is written as f32.
void writeNpy(OutputFile &file, const Tensor &tensor);

} // namespace ptoc::launch
