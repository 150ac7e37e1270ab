#include "Support/OutputFolder.h"

#include "Support/Error.h"
#include "Support/OutputFile.h"

#include <fstream>
#include <random>

namespace ptoc {
namespace fs = std::filesystem;
namespace {

constexpr const char *MoveItAway = "move it away, or choose another name";

} // namespace

template <class Action>
void OutputFolder::attempt(Action action) const {
  try {
    action();
  } catch (const fs::filesystem_error &problem) {
    fail(problem.code().message());
  }
}

OutputFolder::OutputFolder(const std::string &name, const Kind &kind, FileUses &files)
    : path(name), kind(kind), files(files) {
  if (!path.has_filename())
    path = path.parent_path();
  attempt([&] {
    exists = fs::exists(path);
    if (exists) {
      readManifest();
      oldTime = fs::last_write_time(path);
    }
    staging = (exists ? path : path.parent_path()) / (".ptoc-" + std::to_string(std::random_device()()));
    stagingGuard.emplace(staging);
    fs::create_directories(staging);
  });
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  stagingGuard.reset();
  if (oldTime)
    fs::last_write_time(path, *oldTime, ignored);
}

void OutputFolder::readManifest() {
  if (!fs::is_directory(path))
    fail("a file has that name", MoveItAway);
  std::ifstream manifest(path / kind.manifestName);
  if (!manifest && !kind.acceptsForeignFolder && !fs::is_empty(path))
    fail("it holds files that ptoc did not write", MoveItAway);
  for (std::string name; std::getline(manifest, name);)
    if (kind.mayHaveWritten(name) && fs::is_regular_file(path / name) && isOld.insert(name).second) {
      files.addRepeatedOutput(path / name);
      oldNames.push_back(name);
    }
}

void OutputFolder::add(const std::string &name, std::string_view bytes) {
  const fs::path file = path / name;
  files.addRepeatedOutput(file);
  attempt([&] {
    if (fs::exists(file) && !isOld.contains(name))
      fail("it holds a file '" + name + "' that ptoc did not write", MoveItAway);
    if (fs::exists(file.parent_path()) && !fs::is_directory(file.parent_path()))
      fail("'" + file.parent_path().string() + "' is a file", MoveItAway);
    fs::create_directories((staging / name).parent_path());
    writeWholeFile(staging / name, bytes);
    if (isOld.contains(name))
      fs::permissions(staging / name, fs::status(file).permissions());
  });
  newNames.push_back(name);
}

void OutputFolder::removeOldFiles() const {
  for (size_t i = oldNames.size(); i-- > 0;) {
    const fs::path file = path / oldNames[i];
    fs::remove(file);
    if (std::error_code ignored; file.parent_path() != path && !fs::is_symlink(file.parent_path()))
      fs::remove(file.parent_path(), ignored); // Only if that was its last file.
  }
}

void OutputFolder::commit() {
  std::string manifest;
  for (const std::string &name : newNames)
    manifest += name + "\n";
  files.addRepeatedOutput(path / kind.manifestName);
  writeWholeFile(staging / kind.manifestName, manifest);
  const HeldInterrupts untilAllAreInPlace;
  attempt([&] {
    if (!exists)
      return fs::rename(staging, path);
    // In this order the manifest covers every file of ours at every moment.
    removeOldFiles();
    fs::rename(staging / kind.manifestName, path / kind.manifestName);
    for (const std::string &name : newNames) {
      fs::create_directories((path / name).parent_path());
      fs::rename(staging / name, path / name);
    }
    oldTime.reset();
  });
}

void OutputFolder::fail(const std::string &reason, std::string fix) const {
  throw Error(
      {.code = ErrorCode::FileAccess,
       .message = std::string("cannot write ") + kind.description + " '" + path.string() + "': " + reason,
       .fix = std::move(fix)});
}

} // namespace ptoc
