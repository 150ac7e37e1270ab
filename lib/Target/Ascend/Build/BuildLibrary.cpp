#include "Target/Ascend/Build/BuildLibrary.h"

#include "Support/Shell.h"
#include "Support/TemporaryFolder.h"
#include "Target/Ascend/Build/Toolchain.h"
#include "Target/Ascend/Emit/EmitCpp.h"
#include "Target/Ascend/Emit/Recipes.h"

namespace ptoc::isa {
namespace {

/// Template errors run to many pages, and open with the chain of includes.
std::string firstErrorIn(const std::string &output) {
  constexpr size_t LongestReport = 2000;
  const size_t error = output.find("error");
  const size_t start = error == std::string::npos ? 0 : output.rfind('\n', error) + 1;
  std::string report = output.substr(start, LongestReport);
  return report.erase(report.find_last_not_of('\n') + 1);
}

} // namespace

DeviceLibrary buildLibrary(const Program &program, DeviceKind device, const std::string &ptoIsa) {
  const Toolchain tools = device == DeviceKind::Npu ? findNpuToolchain(ptoIsa)
                                                    : findSimulatorToolchain(ptoIsa, usesBf16(program));
  const TemporaryFolder folder;
  for (const SourceFile &file : emitCpp(program))
    folder.write(file.name, file.text);

  // The folder's name must not reach the library, through an assertion's __FILE__.
  const std::string output = "kernels.so";
  const ShellResult result = runShell(
      tools.compiler + " " + compilerFlagsFor(device, program.target) + " " + tools.moreFlags + " " +
      quotedForShell("-ffile-prefix-map=" + folder.path("") + "=") + " " +
      quotedForShell("-I" + tools.headers) + " " + quotedForShell(folder.path(std::string(LauncherFile))) +
      " -o " + quotedForShell(folder.path(output)));
  if (!result.succeeded || !std::filesystem::exists(folder.path(output))) {
    Diagnostic failure{.code = ErrorCode::ToolFailed,
                       .message = tools.compiler + " could not build the kernels against " + tools.headers,
                       .fix = "to see all of it, write them with --emit=kernels and run 'make " +
                              std::string(nameOf(device)) + "' there"};
    if (!result.output.empty())
      failure.notes.push_back({{}, "it said:\n" + firstErrorIn(result.output)});
    throw Error(std::move(failure));
  }
  const std::string bytes = folder.read(output);
  return {device, {bytes.begin(), bytes.end()}};
}

} // namespace ptoc::isa
