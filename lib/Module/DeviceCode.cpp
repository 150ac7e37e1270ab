#include "Module/DeviceCode.h"

namespace ptoc {

std::string_view nameOf(TargetKind target) { return target == TargetKind::Host ? "host" : "a2a3"; }

std::string_view nameOf(CoreKind core) {
  constexpr std::string_view Names[] = {"vector", "cube", "host"};
  return Names[static_cast<int>(core)];
}

} // namespace ptoc
