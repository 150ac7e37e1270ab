#pragma once

#include <map>
#include <string>

namespace ptoc {

/// Where a file written to `path` ends up: absolute, and with links followed even if they lead nowhere yet.
std::string destinationOf(const std::string &path);

/// Whether two names lead to one file, by whatever spelling or link. It need not exist. `-` is standard
/// output.
bool isSameFile(const std::string &a, const std::string &b);

/// The files that one command reads and writes. Throws `BadUsage` as soon as an output is also an input or
/// another output, in whichever order they are added.
class FileUses {
public:
  /// The running program is an input.
  FileUses();

  /// `shownName`, if given, stands for the path in messages.
  void addInput(const std::string &path, const std::string &shownName = {});
  void addOutput(const std::string &path);
  /// For a file that is replaced by a step that may run several times, such as a dump of graphs.
  void addRepeatedOutput(const std::string &path);

private:
  struct Use {
    enum Kind : unsigned char { Input, Output, RepeatedOutput } kind;
    std::string name;
  };

  void add(const std::string &path, const Use &use);
  static void requireCompatible(const Use &earlier, const Use &use);

  std::map<std::string, Use> byIdentity;
};

[[noreturn]] void refuseToOverwrite(const std::string &output, const std::string &input);

} // namespace ptoc
