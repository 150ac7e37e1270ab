#pragma once

#include <cstdint>

namespace ptoc::frontend {

// The limits of the language.
inline constexpr int64_t MaxSourceBytes = 16 << 20;
inline constexpr int64_t MaxNesting = 256;
inline constexpr int64_t MaxOperations = 1'000'000;

// What keeps time, memory and the stack bounded for programs that grow without giving operations.
inline constexpr int64_t MaxSyntaxNodes = 4 * MaxOperations;
inline constexpr int64_t MaxEvaluationSteps = 20 * MaxOperations;
inline constexpr int64_t MaxEvaluationDepth = 6 * MaxNesting;
inline constexpr int64_t CallCost = 4;
inline constexpr int64_t ListItemCost = 4; ///< In steps; an item takes memory as well as time.

inline constexpr int MaxReportedErrors = 20;

} // namespace ptoc::frontend
