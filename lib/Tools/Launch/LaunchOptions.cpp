#include "Tools/Launch/LaunchOptions.h"

#include "Runtime/Module/Module.h"
#include "Tools/Launch/Numbers.h"

#include <CLI/CLI.hpp>

namespace ptoc {
namespace {

/// An option with one value. If it is repeated, the last one counts.
CLI::Option *addValue(CLI::App &app, const std::string &flag, const char *value, const std::string &help,
                      const std::function<void(const std::string &)> &take) {
  return app.add_option_function<std::string>(flag, take, help)->type_name(value)->take_last();
}

void addText(CLI::App &app, const std::string &flag, const char *value, const char *help, std::string &text) {
  addValue(app, flag, value, help, [&text](const std::string &given) { text = given; });
}

void addList(CLI::App &app, const char *flag, const char *value, const char *help,
             std::vector<std::string> &list) {
  app.add_option(flag, list, help)->type_name(value)->allow_extra_args(false);
}

CLI::Option *addInteger(CLI::App &app, const std::string &flag, int64_t low, int64_t high,
                        const std::string &help, const std::function<void(int64_t)> &take) {
  return addValue(app, flag, "N", help, [=](const std::string &text) {
    const std::optional<int64_t> value = launch::parseNumber<int64_t>(text);
    if (!value || *value < low || *value > high)
      throw Error(ErrorCode::BadUsage, flag + " takes an integer from " + std::to_string(low) + " to " +
                                           std::to_string(high) + ", not '" + text + "'");
    take(*value);
  });
}

void addTolerance(CLI::App &app, const std::string &flag, const char *help,
                  std::optional<double> &tolerance) {
  addValue(app, flag, "X", help, [flag, &tolerance](const std::string &text) {
    tolerance = launch::parseNumber<double>(text);
    if (!tolerance || !std::isfinite(*tolerance) || *tolerance < 0)
      throw Error(ErrorCode::BadUsage, flag + " takes a number that is 0 or more, not '" + text + "'");
  });
}

void addSettings(CLI::App &app, LaunchSettings &settings) {
  addStitchMaxOption(app, settings.stitchMax);
  addInteger(app, "--max-workspace-kb", 0, INT64_MAX >> 10,
             "Keep temporaries within N KiB, by ending batches early",
             [&](int64_t kib) { settings.maxWorkspaceBytes = kib << 10; });
  addInteger(app, "--threads", 1, MaxThreads, "Use N threads (default: one for each core)",
             [&](int64_t count) { settings.device.threads = count; });
  addInteger(app, "--seed", 0, INT64_MAX, "Another legal order of pipes and tasks", [&](int64_t seed) {
    settings.device.seed = seed;
  })->envname("PTOC_SEED");
  app.add_flag_callback(
      "--no-check", [&] { settings.device.checkHazards = false; }, "The simulator does not report hazards");
  app.add_flag("--estimate", settings.device.estimate,
               "Model the time without computing; float inputs may be left out");
}

} // namespace

void addStitchMaxOption(CLI::App &app, std::optional<int> &stitchMax) {
  addInteger(app, "--stitch-max", 1, LargestStitchMax,
             "At most N loop-body instances in one batch, from 1 to " + std::to_string(LargestStitchMax),
             [&](int64_t count) { stitchMax = count; });
}

void addDeviceOptions(CLI::App &app, DeviceChoice &choice) {
  addValue(app, "--device", "NAME",
           "Where Ascend kernels run\n"
           "sim: the built-in simulator\n"
           "vendor-sim: the emitted C++, on PTO-ISA's CPU simulator\n"
           "vendor-emu: the emitted C++, on PTO-ISA's device headers and emulated intrinsics\n"
           "npu: the emitted C++, on hardware",
           [&](const std::string &name) {
             choice.device = parseDeviceKind(name);
             if (!choice.device)
               throw Error(ErrorCode::BadUsage,
                           "--device takes sim, vendor-sim, vendor-emu or npu, not '" + name + "'");
           });
  addText(app, "--pto-isa", "DIR", "PTO-ISA's headers (default: PTO_ISA_ROOT, or ASCEND_HOME_PATH)",
          choice.ptoIsa);
}

void addLaunchOptions(CLI::App &app, LaunchOptions &options) {
  addText(app, "--kernel", "NAME", "The kernel to launch, if there are several", options.kernel);
  addList(app, "--in", "[NAME=]FILE[:KEY]",
          "Inputs, from a .safetensors, .npy or .npz file, or a shard index", options.inputs);
  addList(app, "--arg", "NAME=VALUE", "A scalar parameter or a dynamic size", options.scalars);
  app.add_flag("--random-inputs", options.randomInputs, "Seeded values for the tensors not given");
  addList(app, "--without", "NAME", "Leave out an optional tensor", options.without);
  addList(app, "--out", "[NAME=]FILE[:KEY]", "Write all outputs, or one; by default a preview is printed",
          options.outputs);
  addList(app, "--expect", "[NAME=]FILE[:KEY]", "Compare outputs with a file", options.expectations);
  addTolerance(app, "--rtol", "The relative tolerance of comparisons", options.rtol);
  addTolerance(app, "--atol", "The absolute tolerance of comparisons", options.atol);
  addInteger(app, "--repeat", 1, 10'000'000, "Time N launches after one warm-up",
             [&](int64_t count) { options.repeat = count; });
  addText(app, "--stats", "FILE", "Write times and counts as JSON", options.statsFile);
  addText(app, "--trace", "FILE", "Write a timeline as JSON, for Perfetto or chrome://tracing",
          options.traceFile);
  app.add_flag("--profile", options.profile, "Print where the time goes, and what bounds the kernel");
  addInteger(app, "--ranks", 1, MostCards,
             "Run N ranks in this process; {rank} in an option is a rank's number",
             [&](int64_t count) { options.ranks = count; });
  addValue(app, "--rank-timeout", "SECONDS", "How long a rank waits for another (default: 600)",
           [&](const std::string &text) {
             options.timeout = launch::parseNumber<double>(text);
             if (!options.timeout || !std::isfinite(*options.timeout) || *options.timeout <= 0)
               throw Error(ErrorCode::BadUsage,
                           "--rank-timeout takes a positive number of seconds, not '" + text + "'");
           });
  addDeviceOptions(app, options.device);
  addSettings(app, options.settings);
}

} // namespace ptoc
