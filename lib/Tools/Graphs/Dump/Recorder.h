#pragma once

#include "Passes/PassObserver.h"
#include "Tools/Graphs/Dump/Workspace.h"

#include <map>

namespace ptoc::dump {

/// Watches a compile, and makes the files of its dump.
class Recorder final : public PassObserver {
public:
  /// Takes a file's name within the folder, and its bytes.
  using Sink = std::function<void(const std::string &, const std::string &)>;
  enum class Extent : uint8_t {
    EveryPass,
    Stages, ///< Only the files that `readDump` opens.
  };

  Recorder(Extent extent, Sink sink) : extent(extent), sink(std::move(sink)) {}

  /// The whole text of a file. Of any other, the dump has only the lines that the graphs quote.
  void addSource(const std::string &file, llvm::StringRef text);
  void beforePass(const Pass &pass, const Program &program) override;
  void afterPass(const Pass &pass, const Program &program) override;
  /// Makes `program.json`.
  void finish(const Program &program, llvm::StringRef target);

private:
  struct File {
    std::string suffix, json;
  };
  struct Entry {
    std::string stem, hash;
  };
  /// The files of one moment, which are those after one pass and before the next.
  struct Snapshot {
    std::vector<File> files;
    std::vector<Entry> entries; ///< For each kernel.
  };

  void begin(const Program &program);
  void noteLines(const Location *location);
  Snapshot take(const Program &program) const;
  std::string prefixFor(const char *when) const;
  void write(const std::string &prefix) const;

  Extent extent;
  Sink sink;
  ProgramFile index;
  std::optional<Snapshot> snapshot;
  std::vector<Temporaries> temporaries; ///< For each kernel, once it has reached that stage.
  std::vector<std::string> sourceOrder;
  std::map<std::string, std::map<int64_t, std::string>> sourceLines;
  bool hasBegun = false;
};

} // namespace ptoc::dump
