#include "Tools/Launch/Launchable.h"

#include "Support/InputFile.h"

namespace ptoc {
namespace {

/// Ends the file, after the module.
struct Trailer {
  static constexpr uint64_t Magic = 0x4558452D434F5450; // "PTOC-EXE"

  uint64_t moduleBytes = 0;
  uint64_t magic = 0;
};

} // namespace

std::string makeLaunchable(std::string_view stub, const Module &module) {
  const std::string encoded = encodeModule(module);
  const Trailer trailer{encoded.size(), Trailer::Magic};
  return std::string(stub).append(encoded).append(reinterpret_cast<const char *>(&trailer), sizeof trailer);
}

Module loadLaunchable(const std::string &path) {
  InputFile file(path);
  Trailer trailer;
  const uint64_t end = file.size() - std::min(file.size(), sizeof trailer);
  if (end > 0)
    file.readInto(end, std::as_writable_bytes(std::span(&trailer, 1)));
  if (trailer.magic != Trailer::Magic || trailer.moduleBytes > end)
    throw Error({.code = ErrorCode::BadModule,
                 .message = "this binary holds no module: it may have been truncated or stripped",
                 .fix = "compile it again with `ptoc FILE.pto -o OUT`; it needs no stripping"});
  return decodeModule(file.read(end - trailer.moduleBytes, trailer.moduleBytes));
}

} // namespace ptoc
