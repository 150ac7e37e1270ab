#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Tools/Launch/DeviceChoice.h"

#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace ptoc {

/// The options that `ptoc run` and a compiled binary share, as docs/launching.md describes them.
struct LaunchOptions {
  std::string kernel;
  std::vector<std::string> inputs, scalars, outputs, expectations; ///< --in, --arg, --out, --expect
  bool randomInputs = false;
  std::vector<std::string> without; ///< Optional tensors.
  std::optional<double> rtol, atol;
  std::optional<int> repeat;
  std::optional<int> ranks;
  std::optional<double> timeout; ///< In seconds.
  std::string statsFile, traceFile;
  bool profile = false;
  DeviceChoice device;
  LaunchSettings settings;
};

/// `options` must outlive the parse. A bad value throws `Error` (`BadUsage`) out of `App::parse`.
void addLaunchOptions(CLI::App &app, LaunchOptions &options);
/// Only `--stitch-max`, for a compile. `addLaunchOptions` includes it.
void addStitchMaxOption(CLI::App &app, std::optional<int> &stitchMax);
/// Likewise, only `--device` and `--pto-isa`.
void addDeviceOptions(CLI::App &app, DeviceChoice &choice);

} // namespace ptoc
