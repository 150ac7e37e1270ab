#pragma once

#include "Runtime/Module/Arguments.h"
#include "Tools/Launch/TensorSet.h"

namespace ptoc::launch {

enum class FileRole : uint8_t { Input, Output, Expectation };

/// The value of `--in`, `--out` or `--expect`: `PATH`, `NAME=PATH` or `NAME=PATH:KEY`.
struct FileOption {
  std::optional<size_t> parameter;
  std::string path;
  std::optional<std::string> key = {}; ///< The tensor's name in the file, if not the parameter's.
};

/// Refuses a name that is no parameter for this role.
FileOption parseFileOption(const std::string &text, FileRole role, const Signature &signature);
/// The parameter that an .npy file without a `NAME=` stands for: the one it is named after, or the only one.
size_t parameterOfNpy(const std::string &path, FileRole role, const Signature &signature);

struct TensorSources {
  std::vector<TensorSource> byParameter;
  /// Each tensor that was given for a parameter, also if a later option won.
  std::vector<std::pair<size_t, TensorSource>> offered;
  std::vector<std::string> paths;
  std::vector<Note> contents; ///< What each file holds, for errors.
};

/// Opens the files. `NAME=PATH` wins over a whole file, and otherwise the last option wins.
/// A file that has nothing for the kernel is refused.
TensorSources findSources(const std::vector<std::string> &options, FileRole role, const Signature &signature);

} // namespace ptoc::launch
