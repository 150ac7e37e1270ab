#pragma once

#include "Runtime/Module/Arguments.h"
#include "Tools/Launch/TensorFile.h"

namespace ptoc::launch {

enum class FileRole : uint8_t { Input, Output, Expectation };

/// The value of `--in`, `--out` or `--expect`: `PATH` or `NAME=PATH`.
struct FileOption {
  std::optional<size_t> parameter;
  std::string path;
};

/// Refuses a name that is no parameter for this role.
FileOption parseFileOption(const std::string &text, FileRole role, const Signature &signature);
/// The parameter that an .npy file without a `NAME=` stands for: the one it is named after, or the only one.
size_t parameterOfNpy(const std::string &path, FileRole role, const Signature &signature);

/// The tensor of a file that is meant for a parameter.
struct TensorSource {
  std::shared_ptr<TensorFile> file;
  const StoredTensor *stored = nullptr;
};

struct TensorSources {
  std::vector<TensorSource> byParameter;
  std::vector<Note> contents; ///< What each file holds, for errors.
};

/// Opens the files. `NAME=PATH` wins over a whole file, and otherwise the last option wins.
TensorSources findSources(const std::vector<std::string> &options, FileRole role, const Signature &signature);

} // namespace ptoc::launch
