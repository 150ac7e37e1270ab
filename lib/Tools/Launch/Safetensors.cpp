#include "Tools/Launch/Safetensors.h"

#include <charconv>
#include <nlohmann/json.hpp>

namespace ptoc::launch {
namespace {

using Json = nlohmann::json;

constexpr uint64_t LengthBytes = 8;
constexpr const char *MetadataKey = "__metadata__";
// These bound the memory that parsing a header takes. A real header is hundreds of times smaller.
constexpr uint64_t MaxHeaderBytes = 16 << 20;
constexpr int64_t MaxContainers = 1 << 19;

/// From the first number in a name such as "bf16" or "f8_e4m3"; 0 unless that is whole bytes.
int64_t elementSizeOf(std::string_view type) {
  if (type == "bool")
    return 1;
  type.remove_prefix(std::min(type.find_first_of("0123456789"), type.size()));
  uint8_t bits = 0;
  std::from_chars(type.data(), type.data() + type.size(), bits);
  return bits % 8 == 0 ? bits / 8 : 0;
}

bool isCountList(const Json &entry, const char *key) {
  return entry.contains(key) && entry[key].is_array() &&
         std::all_of(entry[key].begin(), entry[key].end(),
                     [](const Json &item) { return item.is_number_unsigned(); });
}

StoredTensor parseEntry(const InputFile &file, const std::string &name, const Json &entry,
                        uint64_t dataStart) {
  if (!entry.contains("dtype") || !entry["dtype"].is_string() || !isCountList(entry, "shape") ||
      !isCountList(entry, "data_offsets") || entry["data_offsets"].size() != 2)
    refuseTensorFile(file.path(), "its header has no valid dtype, shape and data_offsets for '" + name + "'");
  const auto begin = entry["data_offsets"][0].get<uint64_t>(), end = entry["data_offsets"][1].get<uint64_t>();
  if (const uint64_t present = file.size() - dataStart; begin > end || end > present)
    refuseTensorFile(file.path(), "it is truncated or damaged: '" + name + "' lies at bytes " +
                                      std::to_string(begin) + " to " + std::to_string(end) +
                                      " of the data, which has " + std::to_string(present));

  StoredTensor stored{name, entry["dtype"].get<std::string>()};
  if (const std::optional<DType> dtype = parseDType(stored.type, &DTypeInfo::safetensorsName))
    stored.type = nameOf(*dtype);
  else
    std::ranges::transform(stored.type, stored.type.begin(), [](unsigned char c) { return std::tolower(c); });
  stored.elementSize = elementSizeOf(stored.type);
  stored.shape = entry["shape"].get<std::vector<int64_t>>();
  stored.offset = dataStart + begin;
  stored.bytes = end - begin;
  // Other types cannot be read, but do no harm in a tensor that is not used.
  if (stored.elementSize != 0 || parseDType(stored.type))
    requireSize(file.path(), stored);
  return stored;
}

void requireDisjoint(const InputFile &file, std::vector<StoredTensor> &tensors) {
  std::ranges::sort(tensors, {}, &StoredTensor::offset);
  const StoredTensor *last = nullptr;
  for (const StoredTensor &next : tensors) {
    if (next.bytes == 0)
      continue;
    if (last && last->offset + last->bytes > next.offset)
      refuseTensorFile(file.path(), "it is damaged: '" + last->name + "' and '" + next.name + "' overlap");
    last = &next;
  }
}

/// The format allows only text as values.
TensorFile::Metadata parseMetadata(const Json &entry) {
  TensorFile::Metadata metadata;
  for (const auto &[key, value] : entry.get_ref<const Json::object_t &>())
    if (value.is_primitive())
      metadata[key] = value.is_string() ? value.get<std::string>() : value.dump();
  return metadata;
}

/// The format has no name for some types, which go as their bytes.
StoredTensor describe(const std::string &name, const Tensor &tensor) {
  const DType dtype =
      parseDType(dtypeInfo(tensor.dtype).safetensorsName, &DTypeInfo::safetensorsName).value();
  StoredTensor stored{.name = name,
                      .type = std::string(nameOf(dtype)),
                      .elementSize = sizeOf(dtype),
                      .shape = tensor.shape,
                      .bytes = tensor.bytes().size()};
  if (isPacked(tensor.dtype) && !isPacked(dtype))
    stored.shape.back() /= 2;
  return stored;
}

std::string spellingOf(std::string type) {
  const std::optional<DType> dtype = parseDType(type);
  if (dtype && isFloat(*dtype) && dtype != DType::HiF8)
    return std::string(dtypeInfo(*dtype).safetensorsName);
  std::ranges::transform(type, type.begin(), [](unsigned char c) { return std::toupper(c); });
  return type;
}

/// A tensor on its way into a file: a new one, or one that stays from the older file.
struct Piece {
  StoredTensor stored;
  const Tensor *tensor = nullptr;
};

std::vector<Piece> gatherPieces(const NamedTensors &tensors, const TensorFile *older) {
  std::map<std::string, Piece> byName;
  if (older)
    for (const StoredTensor &stored : older->tensors())
      byName[stored.name] = {stored};
  for (const auto &[name, tensor] : tensors) {
    const auto [entry, isNew] = byName.try_emplace(name);
    const bool staysRankZero =
        !isNew && entry->second.stored.shape.empty() && tensor->shape == std::vector<int64_t>{1};
    entry->second = {describe(name, *tensor), tensor};
    if (staysRankZero)
      entry->second.stored.shape.clear();
  }
  std::vector<Piece> pieces;
  pieces.reserve(byName.size());
  for (auto &[name, piece] : byName)
    pieces.push_back(std::move(piece));
  // The format allows no padding, so only this order keeps every tensor aligned.
  std::ranges::sort(pieces, {}, [](const Piece &piece) {
    return std::pair(-piece.stored.elementSize, std::string_view(piece.stored.name));
  });
  return pieces;
}

void copyStored(InputFile &from, const StoredTensor &stored, OutputFile &to) {
  constexpr uint64_t ChunkBytes = 1 << 20;
  for (uint64_t done = 0; done < stored.bytes; done += ChunkBytes)
    to.write(from.read(stored.offset + done, std::min(ChunkBytes, stored.bytes - done)));
}

} // namespace

bool looksLikeSafetensors(std::string_view start) {
  return start.size() > LengthBytes && start[LengthBytes] == '{';
}

std::vector<StoredTensor> readSafetensorsHeader(InputFile &file,
                                                std::optional<TensorFile::Metadata> &metadata) {
  uint64_t length = 0;
  file.readInto(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > file.size() - LengthBytes)
    refuseTensorFile(file.path(), "it is truncated or damaged: it has " + std::to_string(file.size()) +
                                      " bytes, but announces a header of " + std::to_string(length));
  const std::string text = file.read(LengthBytes, std::min(length, MaxHeaderBytes));
  if (length > MaxHeaderBytes ||
      std::ranges::count_if(text, [](char c) { return c == '[' || c == '{'; }) > MaxContainers)
    refuseTensorFile(file.path(), "its header, of " + runtime::formatBytes(length) + ", is too large");
  const Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object())
    refuseTensorFile(file.path(), "its safetensors header is not valid JSON");

  std::vector<StoredTensor> tensors;
  for (const auto &[name, entry] : header.get_ref<const Json::object_t &>())
    if (name != MetadataKey)
      tensors.push_back(parseEntry(file, name, entry, LengthBytes + length));
    else if (entry.is_object())
      metadata = parseMetadata(entry);
  requireDisjoint(file, tensors);
  return tensors;
}

void writeSafetensors(OutputFile &file, const NamedTensors &tensors, TensorFile *older) {
  const std::vector<Piece> pieces = gatherPieces(tensors, older);
  Json header = Json::object();
  if (older && older->metadata())
    header[MetadataKey] = *older->metadata();
  uint64_t offset = 0;
  for (const auto &[stored, tensor] : pieces) {
    header[stored.name] = {{"dtype", spellingOf(stored.type)},
                           {"shape", stored.shape},
                           {"data_offsets", {offset, offset + stored.bytes}}};
    offset += stored.bytes;
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  const uint64_t length = roundUp(text.size(), LengthBytes);
  text.resize(length, ' ');

  file.write({reinterpret_cast<const char *>(&length), LengthBytes});
  file.write(text);
  for (const auto &[stored, tensor] : pieces) {
    if (tensor)
      file.write(tensor->characters());
    else if (older)
      copyStored(older->bytes(), stored, file);
  }
}

} // namespace ptoc::launch
