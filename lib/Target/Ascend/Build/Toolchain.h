#pragma once

#include <string>

/// Finds the vendor's headers and a compiler for them. What is missing is a `DeviceUnavailable` error.
namespace ptoc::isa {

struct Toolchain {
  std::string compiler, moreFlags; ///< Words for the shell.
  std::string headers;             ///< The folder that holds `pto/`.
};

/// `ptoIsa` is `--pto-isa`, or empty.
Toolchain findSimulatorToolchain(const std::string &ptoIsa, bool needsBf16);
Toolchain findEmulatorToolchain(const std::string &ptoIsa);
Toolchain findNpuToolchain(const std::string &ptoIsa);

} // namespace ptoc::isa
