#include "Runtime/Runtime.h"

namespace ptoc::runtime {

std::unique_ptr<Device> createDefaultDevice(const DeviceCode &code) {
  throw Error(ErrorCode::DeviceUnavailable,
              "this build has no device for the target '" + std::string(nameOf(code.target)) + "'");
}

} // namespace ptoc::runtime
