#pragma once

#include <string_view>

namespace ptoc {

/// A kernel is compiled once for each set of optional tensors that a launch may leave out. Those versions are
/// kernels of their own, with names such as "k.without.bias.mask", and they lack those parameters.
inline constexpr std::string_view WithoutMarker = ".without";
inline constexpr int MostOptionalTensors = 6;

/// The name that the source gives the kernel.
constexpr std::string_view declaredNameOf(std::string_view version) {
  return version.substr(0, version.find(WithoutMarker));
}

} // namespace ptoc
