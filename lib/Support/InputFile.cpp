#include "Support/InputFile.h"

#include "Support/Error.h"

#include <filesystem>

namespace ptoc {

InputFile::InputFile(std::string path) : name(std::move(path)) {
  std::error_code problem;
  length = std::filesystem::file_size(name, problem);
  if (problem)
    fail(problem == std::errc::not_supported ? "it is not a regular file" : problem.message());
  stream.open(name, std::ios::binary);
  if (!stream)
    fail(std::generic_category().message(errno));
}

void InputFile::readInto(uint64_t offset, std::span<std::byte> bytes) {
  if (!stream.seekg(offset).read(reinterpret_cast<char *>(bytes.data()), bytes.size()))
    fail("it ended early");
}

std::string InputFile::read(uint64_t offset, uint64_t count) {
  offset = std::min(offset, length);
  std::string bytes(std::min(count, length - offset), '\0');
  readInto(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void InputFile::fail(const std::string &reason) const {
  throw Error(ErrorCode::FileAccess, "cannot read '" + name + "': " + reason);
}

} // namespace ptoc
