#pragma once

#include "Runtime/Module/DeviceCode.h"

namespace ptoc {

/// `--device` and `--pto-isa`.
struct DeviceChoice {
  std::optional<DeviceKind> device; ///< If none: the one that the code was compiled for.
  std::string ptoIsa;
};

/// Makes `code` run on the chosen device. Unless it has an up-to-date library for that, this builds one.
void prepareForDevice(DeviceCode &code, const DeviceChoice &choice);

} // namespace ptoc
