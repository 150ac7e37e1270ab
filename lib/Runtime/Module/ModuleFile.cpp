#include "Runtime/Module/ModulePayload.h"
#include "Support/InputFile.h"

#include <cstring>

namespace ptoc {
namespace {

static_assert(std::endian::native == std::endian::little, "the header is copied as it lies in memory");

constexpr std::string_view Magic = "\x89PTOM\r\n\x1a";
constexpr uint64_t FirstVersion = 1;

struct Header {
  char magic[Magic.size()];
  uint64_t version;
  uint64_t payloadBytes;
  uint64_t checksum;
};

/// 64-bit FNV-1a.
uint64_t checksumOf(std::string_view bytes) {
  uint64_t hash = 0xCBF29CE484222325;
  for (uint8_t byte : bytes)
    hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

[[noreturn]] void refuse(const std::string &origin, const std::string &problem, std::string fix = {}) {
  const std::string subject = origin.empty() ? "the module" : "'" + origin + "'";
  throw Error({ErrorCode::BadModule, "cannot load " + subject + ": " + problem, {}, {}, std::move(fix)});
}

Header readHeader(std::string_view start, uint64_t totalBytes, const std::string &origin) {
  if (!looksLikeModule(start))
    refuse(origin, "it is not a ptoc module", "make one with `ptoc FILE.pto --emit=module -o FILE.ptom`");
  Header header;
  if (start.size() < sizeof header)
    refuse(origin, "it is truncated within its header");
  std::memcpy(&header, start.data(), sizeof header);
  if (header.version < FirstVersion || header.version > NewestFormatVersion)
    refuse(origin,
           "it has format version " + std::to_string(header.version) +
               ", and this runtime reads versions 1 to " + std::to_string(NewestFormatVersion),
           "use a newer ptoc, or compile the module again with this one");
  if (const uint64_t present = totalBytes - sizeof header; present != header.payloadBytes)
    refuse(origin, std::string(present < header.payloadBytes ? "it is truncated" : "it is damaged") + ": " +
                       std::to_string(present) + " bytes follow a header that announces " +
                       std::to_string(header.payloadBytes));
  return header;
}

} // namespace

bool looksLikeModule(std::string_view bytes) { return bytes.starts_with(Magic); }

std::string encodeModule(const Module &module) {
  const std::string payload = encodePayload(module);
  Header header{{}, NewestFormatVersion, payload.size(), checksumOf(payload)};
  Magic.copy(header.magic, Magic.size());
  return std::string(reinterpret_cast<const char *>(&header), sizeof header) + payload;
}

Module decodeModule(std::string_view bytes, const std::string &origin) {
  const Header header = readHeader(bytes, bytes.size(), origin);
  bytes.remove_prefix(sizeof header);
  if (checksumOf(bytes) != header.checksum)
    refuse(origin, "it is damaged: its checksum does not match");
  try {
    Module module = decodePayload(bytes, header.version);
    validate(module);
    return module;
  } catch (const Error &error) {
    refuse(origin, error.diagnostic().message);
  }
}

Module loadModule(const std::string &path) {
  InputFile file(path);
  // A large file of some other kind is refused before it is read.
  readHeader(file.read(0, sizeof(Header)), file.size(), path);
  return decodeModule(file.read(0, file.size()), path);
}

} // namespace ptoc
