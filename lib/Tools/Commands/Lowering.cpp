#include "Tools/Commands/Lowering.h"

#include "Support/InputFile.h"
#include "Support/OutputFolder.h"
#include "Tools/Launch/TensorSet.h"

#include "llvm/Support/FormatVariadic.h"

namespace ptoc {
namespace {

bool isFileOfDump(std::string_view name) {
  return name == dump::ProgramFileName ||
         (name.starts_with("Pass_") && name.ends_with(".json") && std::ranges::count(name, '/') == 1);
}

constexpr OutputFolder::Kind FolderOfGraphs{".ptoc-graphs", "the graphs to", isFileOfDump,
                                            /*acceptsForeignFolder=*/true};

llvm::ArrayRef<std::string> includesOf(const Compilation &compilation) {
  return llvm::ArrayRef(compilation.filesRead()).drop_front();
}

void addSources(const Input &input, const Compilation &compilation, dump::Recorder &recorder) {
  if (input.kind != Input::Kind::Source)
    return;
  recorder.addSource(input.name, input.bytes);
  for (const std::string &name : includesOf(compilation)) {
    InputFile file(name);
    recorder.addSource(name, file.read(0, file.size()));
  }
}

} // namespace

Input openInput(const std::string &path, Session &session) {
  Input input = readInput(path);
  session.files.addInput(path == "-" ? "/dev/stdin" : path, input.name);
  return input;
}

void protectIncludes(const Compilation &compilation, Session &session) {
  for (const std::string &file : includesOf(compilation))
    session.files.addInput(file);
}

void claimOutput(const std::string &path, Session &session) {
  session.files.addOutput(path);
  launch::requireNoTensorsAt(path);
}

void lower(Compilation &compilation, const Input &input, const BuildOptions &options, Goal goal,
           Session &session, const dump::Recorder::Sink &stageFiles) {
  protectIncludes(compilation, session);
  if (options.dumpFolder.empty() && !stageFiles)
    return compilation.lower(goal);

  std::optional<OutputFolder> folder;
  if (!options.dumpFolder.empty()) {
    session.files.addRepeatedOutput(options.dumpFolder);
    folder.emplace(options.dumpFolder, FolderOfGraphs, session.files);
  }
  dump::Recorder recorder(folder ? dump::Recorder::Extent::EveryPass : dump::Recorder::Extent::Stages,
                          [&](const std::string &name, const std::string &json) {
                            if (folder)
                              folder->add(name, json);
                            if (stageFiles)
                              stageFiles(name, json);
                          });
  addSources(input, compilation, recorder);
  compilation.lower(goal, &recorder);
  compilation.step("(graphs)", "the dump of the graphs", [&] {
    recorder.finish(compilation.program(), compilation.target());
    if (folder)
      folder->commit();
  });
}

Module buildModuleFor(const DeviceChoice &device, Compilation &compilation) {
  Module module = compilation.buildModule();
  if (device.device)
    compilation.step("(device library)", "the build for the device", [&] {
      prepareForDevice(module.code, device);
      if (module.layouts)
        for (Module &layout : *module.layouts)
          prepareForDevice(layout.code, device);
    });
  return module;
}

void reportTimes(const Compilation &compilation, const BuildOptions &options, Session &session) {
  if (!options.timePasses)
    return;
  double total = 0;
  for (const auto &[name, time] : compilation.times())
    total += time.count();
  const auto printRow = [&](llvm::StringRef name, double time) {
    session.log() << llvm::formatv("{0,10:F3} ms {1,7:P1}  {2}\n", time, time / total, name).str();
  };
  for (const auto &[name, time] : compilation.times())
    printRow(name, time.count());
  printRow("total", total);
}

} // namespace ptoc
