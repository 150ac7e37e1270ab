#include "Tools/Launch/FileOption.h"

#include <filesystem>

namespace ptoc::launch {
namespace {

std::string flagOf(FileRole role) {
  constexpr const char *Flags[] = {"--in", "--out", "--expect"};
  return Flags[static_cast<int>(role)];
}

bool suits(const ParameterInfo &parameter, FileRole role) {
  return role == FileRole::Input ? parameter.kind != ParameterKind::Out : parameter.isOutput();
}

/// Whether `text`, whose part before an `=` is no parameter, is a path rather than a misspelt name.
bool isPath(const std::string &text, std::string_view prefix, FileRole role) {
  if (prefix.find_first_of("/.") != std::string_view::npos)
    return true;
  std::error_code ignored;
  return role == FileRole::Output ? text.ends_with(".safetensors") : std::filesystem::exists(text, ignored);
}

} // namespace

FileOption parseFileOption(const std::string &text, FileRole role, const Signature &signature) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    return {std::nullopt, text};
  const std::string name = text.substr(0, equals);
  const std::optional<Reg> found = signature.find(name);
  if (!found || signature.isSize(*found)) {
    if (isPath(text, name, role))
      return {std::nullopt, text};
    throw signatureError(signature, flagOf(role) + " names '" + name + "', which is no parameter");
  }
  if (const ParameterInfo &parameter = signature.parameters[*found]; !suits(parameter, role))
    throw argumentError(parameter,
                        flagOf(role) + " names '" + name + "', which is " +
                            (role == FileRole::Input ? "only an output" : "not an output"),
                        role == FileRole::Input ? "declare it `inout` to give it starting values" : "");
  return {*found, text.substr(equals + 1)};
}

size_t parameterOfNpy(const std::string &path, FileRole role, const Signature &signature) {
  std::vector<size_t> candidates;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const ParameterInfo &parameter = signature.parameters[i];
    if (!suits(parameter, role) || !parameter.isTensor())
      continue;
    if (std::filesystem::path(path).stem() == parameter.name)
      return i;
    candidates.push_back(i);
  }
  if (candidates.size() != 1)
    throw signatureError(signature,
                         "an .npy file holds one unnamed tensor, and '" + path + "' does not say which",
                         "write " + flagOf(role) + " NAME=" + path);
  return candidates.front();
}

TensorSources findSources(const std::vector<std::string> &options, FileRole role,
                          const Signature &signature) {
  const std::vector<ParameterInfo> &parameters = signature.parameters;
  TensorSources sources{std::vector<TensorSource>(parameters.size())};
  std::vector<bool> isNamed(parameters.size());
  for (const std::string &text : options) {
    auto [parameter, path] = parseFileOption(text, role, signature);
    const auto file = std::make_shared<TensorFile>(path);
    if (!parameter && file->isNpy())
      parameter = parameterOfNpy(path, role, signature);
    if (parameter) {
      sources.byParameter[*parameter] = {file, &file->choose(parameters[*parameter].name)};
      isNamed[*parameter] = true;
      continue;
    }
    sources.contents.push_back({{}, file->describe()});
    for (size_t i = 0; i < parameters.size(); ++i)
      if (const StoredTensor *stored = file->find(parameters[i].name);
          stored && !isNamed[i] && suits(parameters[i], role))
        sources.byParameter[i] = {file, stored};
  }
  return sources;
}

} // namespace ptoc::launch
