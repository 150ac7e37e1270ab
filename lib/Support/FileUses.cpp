#include "Support/FileUses.h"

#include "Support/Error.h"
#include "Support/OutputFile.h"

#include <algorithm>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace ptoc {
namespace fs = std::filesystem;
namespace {

/// Two names lead to one file if they share one of these. The destination also covers a file that comes into
/// being later, and the number of the inode covers hard links and what a shell has opened.
std::vector<std::string> identitiesOf(const std::string &path) {
  // A terminal or a pipe may be behind standard output and error at once, and loses nothing by it.
  std::vector<std::string> identities{isStandardOutput(path)  ? "-"
                                      : namesDescriptor(path) ? path
                                                              : destinationOf(path)};
  if (identities.front() == "/dev/null")
    return {};
  struct stat status = {};
  const int failed = isStandardOutput(path) ? ::fstat(STDOUT_FILENO, &status) : ::stat(path.c_str(), &status);
  if (!failed && S_ISREG(status.st_mode))
    identities.push_back(std::to_string(status.st_dev) + ":" + std::to_string(status.st_ino));
  return identities;
}

} // namespace

std::string destinationOf(const std::string &path) {
  constexpr int MostLinks = 40;
  std::error_code problem;
  fs::path end = fs::absolute(path, problem);
  for (int links = 0; links < MostLinks && fs::is_symlink(end, problem); ++links)
    end = end.parent_path() / fs::read_symlink(end, problem);
  const fs::path resolved = fs::weakly_canonical(end, problem);
  return problem ? end : resolved.has_filename() ? resolved : resolved.parent_path();
}

bool isSameFile(const std::string &a, const std::string &b) {
  const std::vector<std::string> ofA = identitiesOf(a);
  return std::ranges::find_first_of(ofA, identitiesOf(b)) != ofA.end();
}

FileUses::FileUses() { addInput(destinationOf("/proc/self/exe")); }

void FileUses::addInput(const std::string &path, const std::string &shownName) {
  add(path, {Use::Input, shownName.empty() ? path : shownName});
}
void FileUses::addOutput(const std::string &path) { add(path, {Use::Output, path}); }
void FileUses::addRepeatedOutput(const std::string &path) { add(path, {Use::RepeatedOutput, path}); }

void FileUses::add(const std::string &path, const Use &use) {
  for (const std::string &identity : identitiesOf(path))
    if (const auto [entry, isNew] = byIdentity.try_emplace(identity, use); !isNew)
      requireCompatible(entry->second, use);
}

void FileUses::requireCompatible(const Use &earlier, const Use &use) {
  if (use.kind == earlier.kind && use.kind != Use::Output)
    return;
  if (earlier.kind == Use::Input)
    refuseToOverwrite(use.name, earlier.name);
  if (use.kind == Use::Input)
    refuseToOverwrite(earlier.name, use.name);
  throw Error({.code = ErrorCode::BadUsage,
               .message = "two outputs would go to '" + earlier.name + "'" +
                          (use.name == earlier.name ? "" : ", which is also named '" + use.name + "'"),
               .fix = "give one of them another name"});
}

void refuseToOverwrite(const std::string &output, const std::string &input) {
  throw Error({.code = ErrorCode::BadUsage,
               .message = "the output '" + output + "' would overwrite the input '" + input + "'",
               .fix = "give the output another name"});
}

} // namespace ptoc
