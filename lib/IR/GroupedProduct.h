#pragma once

#include "IR/Attributes.h"

/// The attributes of `instr op="multiply_groups"`, the host's product of integers by groups. docs/ir.md gives
/// its meaning.
namespace ptoc::grouped {

inline constexpr attr::Text op{"op"};
inline constexpr llvm::StringLiteral Name = "multiply_groups";
inline constexpr attr::Constant group{"group"}, span{"span"}, flip{"flip"}, offset{"offset"};
inline constexpr attr::Scalar pitch{"pitch"};

} // namespace ptoc::grouped
