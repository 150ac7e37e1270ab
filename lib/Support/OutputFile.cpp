#include "Support/OutputFile.h"

#include "Support/Error.h"

#include <fcntl.h>
#include <filesystem>
#include <random>
#include <unistd.h>
#include <utility>

namespace ptoc {
namespace fs = std::filesystem;
namespace {

/// Such a name may lead to a regular file, which a shell has open and which must not be replaced.
bool namesDescriptor(std::string_view path) {
  return isStandardOutput(path) || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

} // namespace

bool isStandardOutput(std::string_view path) { return path == "-" || path == "/dev/stdout"; }

OutputFile::OutputFile(std::string name, bool isExecutable) : path(std::move(name)) {
  if (namesDescriptor(path))
    return;
  std::error_code problem;
  const fs::file_status status = fs::status(path, problem);
  if (fs::is_other(status))
    return;
  if (fs::is_directory(status) || !fs::path(path).has_filename())
    fail(path.empty() ? ENOENT : EISDIR);
  const fs::path resolved = fs::weakly_canonical(path, problem);
  if (problem)
    fail(problem.value());

  destination = resolved;
  temporary.emplace(resolved.parent_path() / (".ptoc-" + std::to_string(std::random_device()()) + ".tmp"));
  descriptor =
      ::open(temporary->str().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, isExecutable ? 0777 : 0666);
  if (descriptor < 0)
    fail(errno);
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
