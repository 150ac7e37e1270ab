#include "Runtime/Module/CurrentDiagnostic.h"
#include "Support/Console.h"
#include "Support/Interrupts.h"
#include "Support/KernelVersions.h"
#include "Tools/Launch/Launch.h"
#include "Tools/Launch/Launchable.h"

#include <CLI/CLI.hpp>
#include <csignal>

using namespace ptoc;

namespace {

std::string describe(const Module &module) {
  std::string text =
      "Launches kernels that ptoc compiled for " + std::string(nameOf(module.code.target)) + ":\n";
  for (const Kernel &kernel : module.kernels)
    if (declaredNameOf(kernel.signature.name) == kernel.signature.name)
      text += "  " + kernel.signature.text() + "\n";
  return text;
}

int run(int argc, char **argv) {
  Module module = loadLaunchable("/proc/self/exe");
  CLI::App app(describe(module));
  LaunchOptions options;
  addLaunchOptions(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    throw Error({.code = ErrorCode::BadUsage, .message = error.what(), .fix = "see --help"});
  }
  prepareForDevice(module.code, options.device);
  runLaunch(options, *createModuleExecutor(std::move(module)));
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  reserveStandardDescriptors();
  // A limit on file sizes then gives an error, and leaves no partial file.
  std::signal(SIGXFSZ, SIG_IGN);
  removeTemporariesOnInterrupt();
  try {
    const int status = run(argc, argv);
    flushConsole(std::cout);
    return status;
  } catch (...) {
    const Diagnostic diagnostic = runtime::currentDiagnostic();
    std::cerr << diagnostic.render(errorsTakeColour());
    return exitStatusOf(diagnostic.code);
  }
}
