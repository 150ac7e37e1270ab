#pragma once

#include "Driver/DumpFolder.h"
#include "Driver/Input.h"
#include "Tools/Graphs/Dump/Recorder.h"

namespace ptoc {

/// The JSON graphs of one compile, on their way to a folder, a sink, or both.
class GraphDump {
public:
  /// `folder` and `sink` may be empty. `files` are those that `input` was read with.
  GraphDump(std::string folder, dump::Recorder::Sink sink, const Input &input,
            llvm::ArrayRef<std::string> files);

  /// Nothing touches the folder before this.
  PassObserver &begin();
  void finish(const Program &program, llvm::StringRef target);

private:
  std::string folderPath;
  std::optional<DumpFolder> folder;
  dump::Recorder recorder;
};

} // namespace ptoc
