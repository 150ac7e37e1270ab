#pragma once

#include <cstdint>
#include <string_view>

namespace ptoc {

/// The components that `--inject-fault` can break, in the order that `ptoc bisect` tries their switches.
enum class InjectedFault : uint8_t { Sync, GmReuse, Stitch };

inline constexpr InjectedFault AllInjectedFaults[] = {InjectedFault::Sync, InjectedFault::GmReuse,
                                                      InjectedFault::Stitch};

constexpr std::string_view nameOf(InjectedFault fault) {
  constexpr std::string_view Names[] = {"sync", "gm-reuse", "stitch"};
  return Names[static_cast<int>(fault)];
}

} // namespace ptoc
