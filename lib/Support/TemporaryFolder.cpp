#include "Support/TemporaryFolder.h"

#include "Support/Error.h"
#include "Support/InputFile.h"

#include <cstring>

namespace ptoc {
namespace {

TemporaryPath makeFolder() {
  const HeldInterrupts untilItIsKnown;
  std::error_code failure;
  std::string name = std::filesystem::temp_directory_path(failure) / "ptoc-XXXXXX";
  if (!failure && !::mkdtemp(name.data()))
    failure.assign(errno, std::generic_category());
  if (failure)
    throw Error({.code = ErrorCode::FileAccess,
                 .message = "cannot make a temporary folder for the compiler: " + failure.message(),
                 .fix = "set TMPDIR to a folder that you can write to"});
  return TemporaryPath(name);
}

} // namespace

TemporaryFolder::TemporaryFolder() : root(makeFolder()) {}

std::string TemporaryFolder::write(std::string_view name, std::string_view bytes) const {
  if (!(std::ofstream(path(name)) << bytes << std::flush))
    throw Error(ErrorCode::FileAccess, "cannot write " + path(name));
  return path(name);
}

std::string TemporaryFolder::read(std::string_view name) const {
  InputFile file(path(name));
  return file.read(0, file.size());
}

} // namespace ptoc
