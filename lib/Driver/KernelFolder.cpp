#include "Driver/KernelFolder.h"

#include "Support/Error.h"
#include "Support/OutputFile.h"

#include "llvm/ADT/StringSet.h"

#include <fstream>
#include <random>

namespace ptoc {
namespace fs = std::filesystem;
namespace {

constexpr const char *ManifestName = ".ptoc-files";

} // namespace

KernelFolder::Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
  if (oldTime)
    fs::last_write_time(path.parent_path(), *oldTime, ignored);
}

KernelFolder::KernelFolder(fs::path folder, const std::vector<SourceFile> &sources)
    : path(std::move(folder)) {
  if (!path.has_filename())
    path = path.parent_path();
  for (const SourceFile &source : sources)
    newNames.push_back(source.name);
  try {
    exists = fs::exists(path);
    if (exists)
      inspectExisting();
    stage(sources);
  } catch (const fs::filesystem_error &problem) {
    fail(problem.code().message());
  }
}

void KernelFolder::inspectExisting() {
  const std::string fix = "move it away, or choose another name with -o";
  if (!fs::is_directory(path))
    fail("a file has that name", fix);
  std::ifstream manifest(path / ManifestName);
  if (!manifest && !fs::is_empty(path))
    fail("it holds files that ptoc did not write", fix);
  for (std::string name; std::getline(manifest, name);)
    if (name.find('/') == std::string::npos && fs::is_regular_file(path / name))
      oldNames.push_back(name);
  const llvm::StringSet<> ours(oldNames);
  for (const std::string &name : newNames)
    if (!ours.contains(name) && fs::exists(path / name))
      fail("it holds a file '" + name + "' that ptoc did not write", fix);
}

void KernelFolder::stage(const std::vector<SourceFile> &sources) {
  const fs::path temporary =
      (exists ? path : path.parent_path()) / (".ptoc-" + std::to_string(std::random_device()()));
  staging.path = temporary;
  if (exists)
    staging.oldTime = fs::last_write_time(path);
  fs::create_directory(temporary);
  std::string manifest;
  for (const SourceFile &source : sources) {
    writeWholeFile(temporary / source.name, source.text);
    manifest += source.name + "\n";
  }
  writeWholeFile(temporary / ManifestName, manifest);
}

std::vector<fs::path> KernelFolder::replacedFiles() const {
  std::vector<fs::path> files;
  files.reserve(oldNames.size());
  for (const std::string &name : oldNames)
    files.push_back(path / name);
  return files;
}

void KernelFolder::commit() {
  try {
    if (!exists)
      return fs::rename(staging.path, path);
    // In this order the manifest covers every file of ours at every moment.
    for (const fs::path &file : replacedFiles())
      fs::remove(file);
    fs::rename(staging.path / ManifestName, path / ManifestName);
    for (const std::string &name : newNames)
      fs::rename(staging.path / name, path / name);
    staging.oldTime.reset();
  } catch (const fs::filesystem_error &problem) {
    fail(problem.code().message());
  }
}

void KernelFolder::fail(const std::string &reason, std::string fix) const {
  throw Error({.code = ErrorCode::FileAccess,
               .message = "cannot write the folder '" + path.string() + "': " + reason,
               .fix = std::move(fix)});
}

} // namespace ptoc
