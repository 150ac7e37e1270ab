#include "Target/Host/Image/Image.h"

#include "Support/Error.h"

#include <bit>
#include <cstring>

namespace ptoc::host {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t Magic = 0x54534f48434f5450; // "PTOCHOST"
constexpr uint32_t Version = 1;

/// Later releases may add fields at the end; `version` changes only if an older one must not run the code.
struct Header {
  uint64_t magic = Magic;
  uint32_t version = Version;
  uint32_t headerBytes = sizeof(Header);
  uint64_t scratchBytes = 0;
  uint64_t objectBytes = 0;
  char cpu[32] = {};
};

} // namespace

std::string runSymbol(size_t block) { return "ptoc_run_" + std::to_string(block); }
std::string costSymbol(size_t block) { return "ptoc_cost_" + std::to_string(block); }

std::vector<uint8_t> encodeImage(const Image &image) {
  Header header{.scratchBytes = image.scratchBytes, .objectBytes = image.sharedObject.size()};
  image.cpu.copy(header.cpu, sizeof header.cpu);
  std::vector<uint8_t> bytes(sizeof header + image.sharedObject.size());
  std::memcpy(bytes.data(), &header, sizeof header);
  std::copy(image.sharedObject.begin(), image.sharedObject.end(), bytes.begin() + sizeof header);
  return bytes;
}

Image decodeImage(std::span<const uint8_t> bytes) {
  const auto damaged = [] { return Error(ErrorCode::BadModule, "the module's host code is damaged"); };
  Header header;
  if (bytes.size() < sizeof header)
    throw damaged();
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.magic != Magic)
    throw damaged();
  if (header.version > Version)
    throw Error(ErrorCode::BadModule, "the module's host code has version " + std::to_string(header.version) +
                                          ", and needs a newer ptoc");
  if (header.headerBytes < sizeof header || header.headerBytes > bytes.size() ||
      header.objectBytes != bytes.size() - header.headerBytes)
    throw damaged();
  return {std::string(header.cpu, strnlen(header.cpu, sizeof header.cpu)), header.scratchBytes,
          bytes.subspan(header.headerBytes)};
}

} // namespace ptoc::host
