#include "Driver/Commands.h"
#include "Driver/Compilation.h"
#include "Driver/DependencyFile.h"
#include "Driver/InjectFault.h"
#include "Driver/KernelFolder.h"
#include "IR/Text.h"
#include "Support/OutputFile.h"
#include "Tools/Launch/Launchable.h"

#include <list>

namespace ptoc {
namespace fs = std::filesystem;

namespace {

/// The files of one compile. All are staged before any is committed, so an error leaves none.
class Outputs {
public:
  explicit Outputs(const std::vector<std::string> &inputs) : inputs(inputs) {}

  void addFile(const std::string &path, std::string_view bytes, bool isExecutable = false) {
    requireNotAnInput(path, inputs);
    files.emplace_front(path, isExecutable).write(bytes);
  }

  void addFolder(std::string path, std::vector<SourceFile> sources) {
    folderPath = std::move(path);
    folderSources = std::move(sources);
  }

  /// The first file added comes last, since make takes it to mean that the others are there.
  void commit() {
    for (OutputFile &file : files)
      if (file.isStream()) // It may block, so it must stay interruptible.
        file.commit();
    const HeldInterrupts untilAllAreInPlace;
    if (!folderPath.empty()) {
      KernelFolder folder(folderPath, folderSources);
      for (const fs::path &file : folder.replacedFiles())
        requireNotAnInput(file, inputs);
      folder.commit();
    }
    for (OutputFile &file : files)
      if (!file.isStream())
        file.commit();
  }

private:
  const std::vector<std::string> &inputs;
  std::string folderPath;
  std::vector<SourceFile> folderSources;
  std::list<OutputFile> files;
};

std::string outputPath(const std::string &input, const OutputOptions &output) {
  if (!output.path.empty())
    return output.path;
  std::string stem = input == "-" ? "a" : fs::path(input).stem().string();
  switch (output.product) {
  case Product::Executable: return stem;
  case Product::Module: return stem + ".ptom";
  case Product::Kernels: return stem + ".kernels";
  case Product::Graph: return input == "-" ? "-" : stem + "." + nameOf(output.stage).str() + ".ptog";
  }
  return stem;
}

std::string dependencyPath(const std::string &path, const DependencyOptions &options) {
  if (options.file.empty() && isStandardOutput(path))
    throw Error(ErrorCode::BadUsage, "-MD needs -MF when the output is standard output");
  fs::path named = llvm::StringRef(path).rtrim('/').str();
  std::string file = options.file.empty() ? named.replace_extension(".d").string() : options.file;
  if (!isStandardOutput(file) &&
      fs::absolute(file).lexically_normal() == fs::absolute(path).lexically_normal())
    throw Error(ErrorCode::BadUsage, "the output and its dependency file are both named '" + path + "'");
  return file;
}

void addProduct(Compilation &compilation, const OutputOptions &output, const std::string &path,
                Outputs &outputs) {
  std::error_code ignored;
  switch (output.product) {
  case Product::Graph: return outputs.addFile(path, print(compilation.program()));
  case Product::Module: return outputs.addFile(path, encodeModule(compilation.buildModule(output.device)));
  case Product::Kernels: return outputs.addFolder(path, compilation.emitSources());
  case Product::Executable:
    outputs.addFile(path, makeLaunchable(launcherStub(), compilation.buildModule(output.device)), true);
    if (!fs::is_other(path, ignored)) // Nothing belongs beside /dev/null.
      outputs.addFolder(path + ".kernels", compilation.emitSources());
  }
}

} // namespace

void compileCommand(const CompileOptions &options, const OutputOptions &output, Session &session) {
  const std::string path = outputPath(options.input, output);
  if (isStandardOutput(path) && (output.product == Product::Executable || output.product == Product::Kernels))
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "a folder of kernels cannot go to standard output",
                 .fix = "name a file with -o, or print a graph with --emit=tensor, tile, block or execute"});

  if (faultOfRuntime(options) && (output.product == Product::Graph || output.product == Product::Kernels))
    throw Error(ErrorCode::BadUsage, "--inject-fault=" + std::string(nameOf(*options.target.fault)) +
                                         " breaks the runtime, so only a binary or a module can carry it");

  Compilation compilation(readInput(options.input), options, session);
  compilation.lower(output.product == Product::Graph ? Goal(output.stage) : std::nullopt);

  Outputs outputs(compilation.filesRead());
  addProduct(compilation, output, path, outputs);
  if (output.dependencies.write)
    outputs.addFile(dependencyPath(path, output.dependencies),
                    dependencyRules(output.dependencies, path, options.input == "-" ? "" : options.input,
                                    llvm::ArrayRef(compilation.filesRead()).drop_front()));
  outputs.commit();
  compilation.reportTimes();
}

} // namespace ptoc
