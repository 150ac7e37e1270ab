#include "Tools/Launch/DeviceChoice.h"

#include "Target/Ascend/Build/BuildLibrary.h"

namespace ptoc {

void prepareForDevice(DeviceCode &code, const DeviceChoice &choice) {
  if (!choice.device || (code.library && code.library->device == *choice.device))
    return;
  if (*choice.device == DeviceKind::Sim)
    return code.library.reset();
  if (code.target == TargetKind::Host)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "--device=" + std::string(nameOf(*choice.device)) +
                            " is for Ascend targets, but the target is host",
                 .fix = "leave out --device"});
  code.library = isa::buildLibrary(isa::decode(code), *choice.device, choice.ptoIsa);
}

} // namespace ptoc
