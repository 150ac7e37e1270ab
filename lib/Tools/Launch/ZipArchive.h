#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

struct archive;

namespace ptoc::launch {

bool looksLikeZip(std::string_view start);

/// Reads the members of a zip file, each from its start to its end. Failures are `BadTensorFile` errors.
class ZipArchive {
public:
  explicit ZipArchive(std::string path) : path(std::move(path)) {}

  /// Goes to the start of the member with this number, counting from 0. False if there are not so many.
  bool enter(int64_t number);
  const std::string &memberName() const { return name; }
  uint64_t memberBytes() const { return size; }

  /// The next bytes of the member, of which there must be enough. The last ones check its checksum.
  void readInto(std::span<std::byte> bytes);
  std::string read(uint64_t count);

private:
  struct Free {
    void operator()(archive *reader) const;
  };

  void open();
  [[noreturn]] void fail() const;

  std::string path;
  std::unique_ptr<archive, Free> reader;
  int64_t current = -1;
  std::string name;
  uint64_t size = 0, consumed = 0;
};

} // namespace ptoc::launch
