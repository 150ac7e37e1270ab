#include "Tools/Launch/FileOption.h"

#include <algorithm>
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

/// Both a path and a key may hold colons, so the path is the longest part that names a file.
FileOption splitKey(size_t parameter, const std::string &text, FileRole role) {
  const auto namesFile = [role](const std::string &path) {
    std::error_code ignored;
    return role == FileRole::Output ? path.ends_with(".safetensors") : std::filesystem::exists(path, ignored);
  };
  if (namesFile(text))
    return {parameter, text};
  for (size_t colon = text.rfind(':'); colon != std::string::npos && colon > 0;
       colon = text.rfind(':', colon - 1))
    if (namesFile(text.substr(0, colon)))
      return {parameter, text.substr(0, colon), text.substr(colon + 1)};
  return {parameter, text};
}

[[noreturn]] void refuseUnused(const std::string &path, const TensorSet &tensors, FileRole role,
                               const Signature &signature) {
  throw Error(
      {ErrorCode::BadArgument,
       flagOf(role) + " '" + path + "' gives none of the " + (role == FileRole::Input ? "inputs" : "outputs"),
       {},
       {{{}, tensors.describe()}, {{}, "the kernel is " + signature.text()}},
       "to take a tensor of another name, write " + flagOf(role) + " NAME=" + path + ":KEY"});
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
  return splitKey(*found, text.substr(equals + 1), role);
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
  std::map<std::string, TensorSet> opened; // One checkpoint may be named for each of many parameters.
  for (const std::string &text : options) {
    auto [parameter, path, key] = parseFileOption(text, role, signature);
    TensorSet &tensors = opened.try_emplace(path, path).first->second;
    sources.paths.push_back(path);
    if (!parameter && tensors.isUnnamed())
      parameter = parameterOfNpy(path, role, signature);
    if (parameter) {
      sources.byParameter[*parameter] = key ? tensors.get(*key) : tensors.choose(parameters[*parameter].name);
      sources.offered.emplace_back(*parameter, sources.byParameter[*parameter]);
      isNamed[*parameter] = true;
      continue;
    }
    sources.contents.push_back({{}, tensors.describe()});
    const size_t offeredBefore = sources.offered.size();
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (!suits(parameters[i], role) || !tensors.has(parameters[i].name))
        continue;
      sources.offered.emplace_back(i, tensors.get(parameters[i].name));
      if (!isNamed[i])
        sources.byParameter[i] = sources.offered.back().second;
    }
    // A script may save the inputs of any kernel, also of one that has none.
    const auto isWanted = [role](const ParameterInfo &each) { return each.isTensor() && suits(each, role); };
    if (sources.offered.size() == offeredBefore &&
        (!tensors.names().empty() || std::ranges::any_of(parameters, isWanted)))
      refuseUnused(path, tensors, role, signature);
  }
  return sources;
}

} // namespace ptoc::launch
