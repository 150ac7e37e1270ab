#include "Tools/Launch/DeviceChoice.h"

#include "Support/Console.h"
#include "Target/Ascend/Build/BuildLibrary.h"

#include <iostream>

namespace ptoc {

void prepareForDevice(DeviceCode &code, const DeviceChoice &choice) {
  if (!choice.device || (code.library && code.library->device == *choice.device)) {
    if (std::optional<DeviceCode> rebuilt = isa::rebuiltIfOutdated(code, choice.ptoIsa))
      code = std::move(*rebuilt);
    return;
  }
  if (*choice.device == DeviceKind::Sim)
    return code.library.reset();
  if (code.target == TargetKind::Host)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "--device=" + std::string(nameOf(*choice.device)) +
                            " is for Ascend targets, but the target is host",
                 .fix = "leave out --device"});
  code = isa::builtFor(code, *choice.device, choice.ptoIsa);
  if (!code.library)
    std::cerr << Diagnostic{.code = ErrorCode::DeviceUnavailable,
                            .message = "the kernels compile against the device headers of a5, but its "
                                       "intrinsics are not emulated, so they run on the built-in simulator",
                            .isWarning = true}
                     .render(errorsTakeColour());
}

} // namespace ptoc
