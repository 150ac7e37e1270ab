#pragma once

#include "Support/OutputFile.h"
#include "Tools/Launch/TensorFile.h"

namespace ptoc::launch {

bool looksLikeSafetensors(std::string_view start);
std::vector<StoredTensor> readSafetensorsHeader(InputFile &file);
void writeSafetensors(OutputFile &file, std::vector<const Tensor *> tensors);

} // namespace ptoc::launch
