#include "Support/OutputFile.h"

#include "Support/Error.h"
#include "Support/FileUses.h"

#include <fcntl.h>
#include <filesystem>
#include <random>
#include <sys/stat.h>
#include <tuple>
#include <unistd.h>
#include <utility>

namespace ptoc {
namespace fs = std::filesystem;
namespace {

constexpr mode_t PermissionBits = 0777, ReadBits = 0444;

/// Gives a new file the owner and the permissions of the one that it replaces.
void inherit(int descriptor, const struct stat &old, bool isExecutable) {
  mode_t mode = old.st_mode & PermissionBits;
  if (isExecutable && !(mode & S_IXUSR))
    mode |= (mode & ReadBits) >> 2; // Whoever may read it may run it.
  // Only root may give a file away. If not even the group can be kept, ours must not gain its rights.
  if (::fchown(descriptor, old.st_uid, old.st_gid) != 0 && ::fchown(descriptor, -1, old.st_gid) != 0)
    mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  std::ignore = ::fchmod(descriptor, mode); // Some file systems have no modes.
}

} // namespace

bool isStandardOutput(std::string_view path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

bool namesDescriptor(std::string_view path) {
  return isStandardOutput(path) || path == "/dev/stderr" || path == "/dev/stdin" ||
         path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

OutputFile::OutputFile(std::string name, bool isExecutable) : path(std::move(name)) {
  if (namesDescriptor(path))
    return;
  std::error_code problem;
  const fs::file_status status = fs::status(path, problem);
  if (fs::is_other(status))
    return;
  if (fs::is_directory(status) || !fs::path(path).has_filename())
    fail(path.empty() ? ENOENT : EISDIR);
  if (problem && status.type() != fs::file_type::not_found)
    fail(problem.value());

  destination = destinationOf(path);
  struct stat old = {};
  const bool replaces = ::stat(destination.c_str(), &old) == 0;
  // Renaming would get round a file's protection. A program that is running can still be replaced.
  if (replaces && ::access(destination.c_str(), W_OK) != 0 && errno != ETXTBSY)
    fail(errno);
  temporary.emplace(fs::path(destination).parent_path() /
                    (".ptoc-" + std::to_string(std::random_device()()) + ".tmp"));
  const mode_t mode = replaces ? 0600 : isExecutable ? 0777 : 0666;
  descriptor = ::open(temporary->str().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0)
    fail(errno);
  if (replaces)
    inherit(descriptor, old, isExecutable);
}

OutputFile::~OutputFile() {
  if (descriptor >= 0)
    ::close(descriptor);
}

void OutputFile::write(std::string_view bytes) {
  if (isStream())
    held += bytes;
  else
    writeAll(bytes);
}

void OutputFile::commit() {
  if (isStream()) {
    descriptor =
        isStandardOutput(path) ? ::dup(STDOUT_FILENO) : ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0)
      fail(errno);
    writeAll(held);
  }
  if (::close(std::exchange(descriptor, -1)) != 0)
    fail(errno);
  if (temporary && ::rename(temporary->str().c_str(), destination.c_str()) != 0)
    fail(errno);
  temporary.reset();
}

void OutputFile::writeAll(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0)
      bytes.remove_prefix(count);
    else if (errno != EINTR)
      fail(errno);
  }
}

void OutputFile::fail(int errorNumber) const {
  throw Error(ErrorCode::FileAccess,
              "cannot write '" + path + "': " + std::generic_category().message(errorNumber));
}

void writeWholeFile(const std::string &path, std::string_view bytes, bool isExecutable) {
  OutputFile file(path, isExecutable);
  file.write(bytes);
  file.commit();
}

} // namespace ptoc
