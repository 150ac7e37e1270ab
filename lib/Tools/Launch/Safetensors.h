#pragma once

#include "Support/OutputFile.h"
#include "Tools/Launch/TensorFile.h"

namespace ptoc::launch {

bool looksLikeSafetensors(std::string_view start);
std::vector<StoredTensor> readSafetensorsHeader(InputFile &file,
                                                std::optional<TensorFile::Metadata> &metadata);

using NamedTensors = std::map<std::string, const Tensor *>;
/// If there is an `older` safetensors file, its metadata and its tensors of other names are written too.
void writeSafetensors(OutputFile &file, const NamedTensors &tensors, TensorFile *older = nullptr);

} // namespace ptoc::launch
