#include "Target/Ascend/Build/BuildLibrary.h"

#include "Support/Shell.h"
#include "Support/TemporaryFolder.h"
#include "Target/Ascend/Build/Recipe.h"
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

/// As the emitted Makefile does it.
Recipe launcherRecipe(const Program &program, DeviceKind device, const std::string &ptoIsa) {
  return {.tools = device == DeviceKind::Npu ? findNpuToolchain(ptoIsa)
                                             : findSimulatorToolchain(ptoIsa, usesBf16(program)),
          .files = emitCpp(program),
          .units = {std::string(LauncherFile)},
          .flags = compilerFlagsFor(device, program.target),
          .fixOnFailure = "to see all of it, write them with --emit=kernels and run 'make " +
                          std::string(nameOf(device)) + "' there"};
}

/// Gives the library's bytes.
std::string follow(const Recipe &recipe) {
  const TemporaryFolder folder;
  for (const SourceFile &file : recipe.files)
    folder.write(file.name, file.text);

  // Neither this folder's name nor that of the headers may reach the library, through an assertion's
  // __FILE__.
  const Toolchain &tools = recipe.tools;
  std::string command = tools.compiler + " " + recipe.flags + " " + tools.moreFlags + " " +
                        quotedForShell("-ffile-prefix-map=" + folder.path("") + "=") + " " +
                        quotedForShell("-ffile-prefix-map=" + tools.headers + "=pto-isa") + " " +
                        quotedForShell("-I" + tools.headers);
  for (const std::string &unit : recipe.units)
    command += " " + quotedForShell(folder.path(unit));
  const std::string output = "kernels.so";
  const ShellResult result = runShell(command + " -o " + quotedForShell(folder.path(output)));
  if (!result.succeeded || (recipe.makesLibrary && !std::filesystem::exists(folder.path(output)))) {
    Diagnostic failure{.code = ErrorCode::ToolFailed,
                       .message = tools.compiler + " could not build the kernels against " + tools.headers,
                       .fix = recipe.fixOnFailure};
    if (!result.output.empty())
      failure.notes.push_back({{}, "it said:\n" + firstErrorIn(result.output)});
    throw Error(std::move(failure));
  }
  return recipe.makesLibrary ? folder.read(output) : "";
}

} // namespace

DeviceCode builtFor(const DeviceCode &code, DeviceKind device, const std::string &ptoIsa) {
  const Program program = decode(code);
  const Recipe recipe = device == DeviceKind::VendorEmu ? emulatorRecipe(program, ptoIsa)
                                                        : launcherRecipe(program, device, ptoIsa);
  const std::string bytes = follow(recipe);
  // The image's version says that the library is up to date.
  DeviceCode built = encode(program);
  if (recipe.makesLibrary)
    built.library = {device, {bytes.begin(), bytes.end()}};
  return built;
}

std::optional<DeviceCode> rebuiltIfOutdated(const DeviceCode &code, const std::string &ptoIsa) {
  // What was wrong makes no difference on PTO-ISA's CPU simulator.
  if (!code.library || code.library->device == DeviceKind::VendorSim || !isOutdated(code))
    return std::nullopt;
  try {
    return builtFor(code, code.library->device, ptoIsa);
  } catch (const Error &error) {
    Diagnostic failure = error.diagnostic();
    failure.notes.push_back({{},
                             "an earlier ptoc built this module's kernels from C++ that can give wrong "
                             "results, so they have to be built again"});
    throw Error(std::move(failure));
  }
}

} // namespace ptoc::isa
