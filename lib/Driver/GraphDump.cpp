#include "Driver/GraphDump.h"

#include "Support/InputFile.h"

namespace ptoc {

GraphDump::GraphDump(std::string path, dump::Recorder::Sink sink, const Input &input,
                     llvm::ArrayRef<std::string> files)
    : folderPath(std::move(path)),
      recorder(folderPath.empty() ? dump::Recorder::Extent::Stages : dump::Recorder::Extent::EveryPass,
               [this, sink = std::move(sink)](const std::string &name, const std::string &json) {
                 if (folder)
                   folder->add(name, json);
                 if (sink)
                   sink(name, json);
               }) {
  if (input.kind != Input::Kind::Source)
    return;
  recorder.addSource(input.name, input.bytes);
  for (const std::string &name : files.drop_front()) {
    InputFile file(name);
    recorder.addSource(name, file.read(0, file.size()));
  }
}

PassObserver &GraphDump::begin() {
  if (!folderPath.empty())
    folder.emplace(folderPath);
  return recorder;
}

void GraphDump::finish(const Program &program, llvm::StringRef target) {
  recorder.finish(program, target);
  if (folder)
    folder->commit();
  folder.reset();
}

} // namespace ptoc
