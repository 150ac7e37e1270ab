#include "Tools/Launch/ZipArchive.h"

#include "Tools/Launch/StoredTensor.h"

#include <algorithm>
#include <archive.h>
#include <archive_entry.h>
#include <clocale>

namespace ptoc::launch {

// libarchive's tables of ciphers, which it consults only when it is given a password. Defining them keeps its
// cryptographic library, and the terms of that library's licence, out of every binary that users compile.
extern const void *const NoCiphers[8] asm("__archive_cryptor");
extern const void *const NoDigests[4] asm("__archive_hmac");
const void *const NoCiphers[8] = {}, *const NoDigests[4] = {};

namespace {

/// libarchive gives names in the encoding of the thread's locale.
class Utf8Locale {
public:
  Utf8Locale() : own(::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), previous(::uselocale(own)) {}
  Utf8Locale(const Utf8Locale &) = delete;
  Utf8Locale &operator=(const Utf8Locale &) = delete;
  ~Utf8Locale() {
    ::uselocale(previous);
    if (own)
      ::freelocale(own);
  }

private:
  locale_t own, previous;
};

} // namespace

bool looksLikeZip(std::string_view start) {
  return start.starts_with("PK\3\4") || start.starts_with("PK\5\6");
}

void ZipArchive::Free::operator()(archive *reader) const { archive_read_free(reader); }

void ZipArchive::open() {
  constexpr size_t BlockBytes = 64 << 10;
  reader.reset(archive_read_new());
  current = -1;
  archive_read_support_format_zip_seekable(reader.get());
  if (archive_read_open_filename(reader.get(), path.c_str(), BlockBytes) != ARCHIVE_OK)
    fail();
}

bool ZipArchive::enter(int64_t number) {
  const Utf8Locale forNames;
  if (!reader || number <= current) // The library moves only forwards.
    open();
  for (archive_entry *entry = nullptr; current < number; ++current) {
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) {
      reader.reset();
      return false;
    }
    if (status < ARCHIVE_WARN)
      fail();
    const char *stored = archive_entry_pathname(entry);
    name = stored ? stored : "";
    size = archive_entry_size(entry);
  }
  consumed = 0;
  return true;
}

void ZipArchive::readInto(std::span<std::byte> bytes) {
  consumed += bytes.size();
  while (!bytes.empty()) {
    const la_ssize_t count = archive_read_data(reader.get(), bytes.data(), bytes.size());
    if (count <= 0)
      fail();
    bytes = bytes.subspan(count);
  }
  if (std::byte beyond{}; consumed == size && archive_read_data(reader.get(), &beyond, 1) != 0)
    fail();
}

std::string ZipArchive::read(uint64_t count) {
  std::string bytes(std::min(count, size - consumed), '\0');
  readInto(std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void ZipArchive::fail() const {
  const char *said = archive_error_string(reader.get());
  std::string reason = said ? said : "a member has the wrong size";
  std::erase(reason, '\n');
  refuseTensorFile(path, "it is a zip archive that is truncated, damaged or encrypted (" + reason + ")");
}

} // namespace ptoc::launch
