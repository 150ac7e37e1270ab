#pragma once

#include <cstdint>
#include <fstream>
#include <span>
#include <string>

namespace ptoc {

/// A regular file that is read in pieces, so that its header can be checked against its size before
/// anything large is allocated. Failures are `FileAccess` errors.
class InputFile {
public:
  explicit InputFile(std::string path);

  const std::string &path() const { return name; }
  uint64_t size() const { return length; }

  void readInto(uint64_t offset, std::span<std::byte> bytes);
  /// Fewer than `count` bytes if the file ends first.
  std::string read(uint64_t offset, uint64_t count);

private:
  [[noreturn]] void fail(const std::string &reason) const;

  std::string name;
  std::ifstream stream;
  uint64_t length = 0;
};

} // namespace ptoc
