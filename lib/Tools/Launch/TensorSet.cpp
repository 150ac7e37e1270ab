#include "Tools/Launch/TensorSet.h"

#include "Support/OutputFile.h"

#include <filesystem>
#include <nlohmann/json.hpp>

namespace ptoc::launch {
namespace fs = std::filesystem;
namespace {

/// The index of a model with 100,000 tensors takes about 10 MiB.
constexpr uint64_t MaxIndexBytes = 64 << 20;

/// A safetensors file may start with the byte of `{` too, but then zeros follow.
bool looksLikeJson(std::string_view start) {
  const size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return first != std::string_view::npos && start[first] == '{' && start.find('\0') == std::string_view::npos;
}

} // namespace

TensorSet::TensorSet(std::string name) : path(std::move(name)) {
  if (InputFile file(path); looksLikeJson(file.read(0, 64))) {
    readIndex(file.read(0, MaxIndexBytes));
    return;
  }
  whole = std::make_shared<TensorFile>(path);
  for (const StoredTensor &stored : whole->tensors())
    places[stored.name].source = {whole, &stored};
}

void TensorSet::readIndex(const std::string &text) {
  using Json = nlohmann::json;
  if (text.find("\"weight_map\"") == std::string::npos)
    refuseTensorFile(path, "it is JSON, but has no \"weight_map\", as the index of a checkpoint does");
  const Json index = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto map = index.find("weight_map");
  if (map == index.end() || !map->is_object())
    refuseTensorFile(path, index.is_discarded() ? "it is not valid JSON in UTF-8"
                                                : "its \"weight_map\" is no table of tensors");
  for (const auto &[name, shard] : map->get_ref<const Json::object_t &>()) {
    if (!shard.is_string() || shard.get_ref<const std::string &>().empty())
      refuseTensorFile(path, "its \"weight_map\" names no file for '" + name + "'");
    places[name].shard = fs::path(path).parent_path() / shard.get<std::string>();
  }
}

void TensorSet::openShard(const std::string &shard) {
  const auto file = std::make_shared<TensorFile>(shard);
  for (const StoredTensor &stored : file->tensors())
    if (const auto place = places.find(stored.name); place != places.end() && place->second.shard == shard)
      place->second.source = {file, &stored};
}

std::vector<std::string> TensorSet::names() const {
  std::vector<std::string> all;
  all.reserve(places.size());
  for (const auto &[name, place] : places)
    all.push_back(name);
  return all;
}

TensorSource TensorSet::get(const std::string &name) {
  const auto found = places.find(name);
  if (found == places.end())
    throw Error(ErrorCode::BadArgument, "there is no tensor named '" + name + "': " + describe());
  const auto &[shard, source] = found->second;
  if (!source.stored)
    openShard(shard);
  if (!source.stored)
    refuseTensorFile(path, "it says that '" + name + "' is in '" + shard + "', which has no such tensor");
  return source;
}

TensorSource TensorSet::choose(const std::string &name) {
  return get(places.size() == 1 ? places.begin()->first : name);
}

std::string TensorSet::describe() const {
  constexpr size_t Shown = 8;
  const std::vector<std::string> all = names();
  std::string text = "'" + path + "' holds " + (all.empty() ? "no tensor" : "");
  for (size_t i = 0; i < std::min(all.size(), Shown); ++i)
    text += (i ? ", " : "") + (isUnnamed() ? "one unnamed tensor" : "'" + all[i] + "'");
  return all.size() > Shown ? text + " and " + std::to_string(all.size() - Shown) + " more" : text;
}

std::optional<TensorSet> tensorsAt(const std::string &path) {
  std::error_code ignored;
  if (namesDescriptor(path) || !fs::is_regular_file(path, ignored))
    return std::nullopt;
  try {
    return TensorSet(path);
  } catch (const Error &error) {
    if (error.diagnostic().code != ErrorCode::BadTensorFile)
      throw;
    return std::nullopt;
  }
}

void requireNoTensorsAt(const std::string &path) {
  if (const std::optional<TensorSet> tensors = tensorsAt(path))
    refuseToLose(*tensors);
}

void refuseToLose(const TensorSet &tensors) {
  throw Error({.code = ErrorCode::BadUsage,
               .message = "an output would overwrite tensors: " + tensors.describe(),
               .fix = "give the output another name, or remove that file first"});
}

} // namespace ptoc::launch
