#pragma once

#include <cstdint>

namespace ptoc {

/// The most that a dynamic size can be, and the most elements of a parameter if its empty axes count as 1.
/// A launch enforces this, so the compiler knows that arithmetic on sizes does not wrap.
inline constexpr int64_t LargestSize = int64_t{1} << 40;

/// Unless a launch sets a limit, a batch ends when its temporaries take this much. One instance may take
/// more.
inline constexpr int64_t DefaultWorkspaceBytes = 256 << 20;

} // namespace ptoc
