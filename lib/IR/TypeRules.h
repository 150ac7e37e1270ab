#pragma once

#include "IR/Graph.h"

namespace ptoc {

/// Applies the rule in the table row of a well-formed `op`. It judges ranks, element types and the sizes that
/// are constant; that dynamic sizes agree is the business of `check` operations.
void verifyTypes(const Op &op);

/// Whether one operand of an `f32` product may be loaded in this type, for the target to widen.
constexpr bool widensInProduct(DType dtype) {
  return dtype == DType::F16 || dtype == DType::BF16 || dtype == DType::I8;
}

/// Throws `InvalidGraph` at `op`.
[[noreturn]] void reject(const Op &op, const std::string &reason);

/// The element types that an elementwise operation takes.
enum class Takes : uint8_t { Any, Floats, Numbers, Integers, Bits };
Takes typesTakenBy(OpKind kind);

/// Whether a product takes these two types: one type, or the two common 8-bit floats.
constexpr bool multipliesWith(DType left, DType right) {
  const auto isCommon = [](DType dtype) { return dtype == DType::F8E4M3 || dtype == DType::F8E5M2; };
  return left == right || (isCommon(left) && isCommon(right));
}

} // namespace ptoc
