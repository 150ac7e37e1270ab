#include "Driver/DumpFolder.h"

#include "Support/Error.h"
#include "Support/OutputFile.h"
#include "Tools/Graphs/Dump/Records.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <fstream>
#include <random>

namespace ptoc {
namespace fs = std::filesystem;
namespace {

constexpr const char *ManifestName = ".ptoc-graphs";

} // namespace

template <class Action>
void DumpFolder::attempt(Action action) const {
  try {
    action();
  } catch (const fs::filesystem_error &problem) {
    fail(problem.code().message());
  }
}

DumpFolder::DumpFolder(fs::path folder)
    : path(std::move(folder)), staging(path / (".ptoc-" + std::to_string(std::random_device()()))) {
  // Whatever the manifest says, nothing is removed that has not the name of a file of a dump.
  const llvm::Regex isOurs(R"(^(program|Pass_[0-9]+_[^/]+/(Before|After)_[^/]+)\.json$)");
  std::ifstream manifest(path / ManifestName);
  for (std::string name; std::getline(manifest, name);)
    if (isOurs.match(name))
      oldNames.insert(name);
  attempt([&] {
    if (fs::exists(path) && !fs::is_directory(path))
      fail("a file has that name", "choose another name");
    isNew = fs::create_directories(path);
    stagingGuard.emplace(staging);
    fs::create_directory(staging);
  });
}

DumpFolder::~DumpFolder() {
  std::error_code ignored;
  stagingGuard.reset();
  if (isNew)
    fs::remove(path, ignored); // Only if it is still empty.
}

void DumpFolder::add(const std::string &name, std::string_view bytes) {
  attempt([&] {
    const fs::path file = path / name;
    if (fs::exists(file) && !(oldNames.contains(name) && fs::is_regular_file(file)))
      fail("it holds a '" + name + "' that is not known to be from ptoc",
           "remove it, or choose another folder");
    if (fs::exists(file.parent_path()) && !fs::is_directory(file.parent_path()))
      fail("'" + file.parent_path().string() + "' is a file", "remove it, or choose another folder");
    fs::create_directories((staging / name).parent_path());
  });
  writeWholeFile(staging / name, bytes);
  newNames.push_back(name);
}

void DumpFolder::commit() {
  writeWholeFile(staging / ManifestName, llvm::join(newNames, "\n") + "\n");
  const HeldInterrupts untilAllAreInPlace;
  attempt([&] {
    // In this order the manifest covers every file of ours at every moment, and `program.json` is there only
    // with all the files that it lists.
    std::error_code ignored;
    fs::remove(path / dump::ProgramFileName);
    for (const std::string &name : oldNames)
      if (fs::is_regular_file(path / name)) {
        fs::remove(path / name);
        if (const fs::path folder = (path / name).parent_path(); !fs::is_symlink(folder))
          fs::remove(folder, ignored); // Only if that was its last file.
      }
    fs::rename(staging / ManifestName, path / ManifestName);
    for (const std::string &name : newNames) {
      fs::create_directories((path / name).parent_path());
      fs::rename(staging / name, path / name);
    }
  });
}

void DumpFolder::fail(const std::string &reason, std::string fix) const {
  throw Error({.code = ErrorCode::FileAccess,
               .message = "cannot write the graphs to '" + path.string() + "': " + reason,
               .fix = std::move(fix)});
}

} // namespace ptoc
