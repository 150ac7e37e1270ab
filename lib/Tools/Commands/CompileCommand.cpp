#include "Compiler/InjectFault.h"
#include "IR/Text.h"
#include "Support/OutputFile.h"
#include "Support/OutputFolder.h"
#include "Tools/Commands/Commands.h"
#include "Tools/Commands/DependencyFile.h"
#include "Tools/Commands/Lowering.h"
#include "Tools/Launch/Launchable.h"

#include <filesystem>
#include <list>

namespace ptoc {
namespace fs = std::filesystem;

namespace {

bool isFileOfKernels(std::string_view name) { return name.find('/') == std::string_view::npos; }

constexpr OutputFolder::Kind FolderOfKernels{".ptoc-files", "the folder", isFileOfKernels,
                                             /*acceptsForeignFolder=*/false};

/// The files of one compile. All are staged before any is committed, so an error leaves none.
class Outputs {
public:
  void addFile(const std::string &path, std::string_view bytes, bool isExecutable = false) {
    files.emplace_front(path, isExecutable).write(bytes);
  }

  void addFolder(std::string path, std::vector<SourceFile> sources) {
    folderPath = std::move(path);
    folderSources = std::move(sources);
  }

  /// The first file added comes last, since make takes it to mean that the others are there.
  void commit(FileUses &uses) {
    for (OutputFile &file : files)
      if (file.isStream()) // It may block, so it must stay interruptible.
        file.commit();
    const HeldInterrupts untilAllAreInPlace;
    if (!folderPath.empty()) {
      OutputFolder folder(folderPath, FolderOfKernels, uses);
      for (const SourceFile &source : folderSources)
        folder.add(source.name, source.text);
      folder.commit();
    }
    for (OutputFile &file : files)
      if (!file.isStream())
        file.commit();
  }

private:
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
  return options.file.empty() ? named.replace_extension(".d").string() : options.file;
}

/// Nothing belongs beside /dev/null.
std::optional<std::string> kernelsBeside(const std::string &binary) {
  std::error_code ignored;
  return fs::is_other(binary, ignored) ? std::nullopt : std::optional(binary + ".kernels");
}

void addProduct(Compilation &compilation, const OutputOptions &output, const std::string &path,
                Outputs &outputs) {
  switch (output.product) {
  case Product::Graph: return outputs.addFile(path, print(compilation.program()));
  case Product::Module:
    return outputs.addFile(path, encodeModule(buildModuleFor(output.device, compilation)));
  case Product::Kernels: return outputs.addFolder(path, compilation.emitSources());
  case Product::Executable:
    outputs.addFile(path, makeLaunchable(launcherStub(), buildModuleFor(output.device, compilation)), true);
    if (const std::optional<std::string> folder = kernelsBeside(path))
      outputs.addFolder(*folder, compilation.emitSources());
  }
}

} // namespace

void compileCommand(const BuildOptions &options, const OutputOptions &output, Session &session) {
  const std::string path = outputPath(options.input, output);
  if (isStandardOutput(path) && (output.product == Product::Executable || output.product == Product::Kernels))
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "a folder of kernels cannot go to standard output",
                 .fix = "name a file with -o, or print a graph with --emit=tensor, tile, block or execute"});

  if (faultOfRuntime(options) && (output.product == Product::Graph || output.product == Product::Kernels))
    throw Error(ErrorCode::BadUsage, "--inject-fault=" + std::string(nameOf(*options.target.fault)) +
                                         " breaks the runtime, so only a binary or a module can carry it");

  const Input input = openInput(options.input, session);
  claimOutput(path, session);
  if (const std::optional<std::string> folder = kernelsBeside(path);
      folder && output.product == Product::Executable)
    claimOutput(*folder, session);
  const std::string rulesPath = output.dependencies.write ? dependencyPath(path, output.dependencies) : "";
  if (output.dependencies.write && !(isStandardOutput(rulesPath) && isStandardOutput(path)))
    claimOutput(rulesPath, session);

  Compilation compilation(input, options, session);
  lower(compilation, input, options, output.product == Product::Graph ? Goal(output.stage) : std::nullopt,
        session);

  Outputs outputs;
  addProduct(compilation, output, path, outputs);
  if (output.dependencies.write)
    outputs.addFile(rulesPath,
                    dependencyRules(output.dependencies, path, options.input == "-" ? "" : options.input,
                                    llvm::ArrayRef(compilation.filesRead()).drop_front()));
  outputs.commit(session.files);
  reportTimes(compilation, options, session);
}

} // namespace ptoc
