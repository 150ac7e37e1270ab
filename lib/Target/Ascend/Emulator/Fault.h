#pragma once

#include "Target/Ascend/Isa/Machine.h"

#include <optional>
#include <string>

namespace ptoc::emu {

/// The step outside all blocks.
inline constexpr int InDispatcher = -1;

/// Who touched some bytes, and when.
struct AccessStamp {
  int core;
  isa::Pipe pipe;
  int64_t epoch;         ///< On its pipe; see `Pipes`.
  int step;              ///< The number of the instruction in the module.
  const char *intrinsic; ///< A literal in the kernels' library.

  bool operator==(const AccessStamp &) const = default;
};

/// Thrown where the device would misbehave. The core makes it an `Error`.
struct Fault {
  std::string what;
  std::optional<AccessStamp> earlier = {}; ///< One that has a part in it.
  bool isUnemulated = false;               ///< The kernel may be right: the emulator cannot tell.
};

[[noreturn]] inline void notEmulated(const std::string &what) {
  throw Fault{.what = what + " is not emulated", .isUnemulated = true};
}

} // namespace ptoc::emu
