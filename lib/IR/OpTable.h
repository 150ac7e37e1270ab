#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace ptoc {

enum class OpKind : uint8_t {
#define PTOC_OP(Kind, ...) Kind,
#include "IR/Ops.def"
};

inline constexpr OpKind AllOpKinds[] = {
#define PTOC_OP(Kind, ...) OpKind::Kind,
#include "IR/Ops.def"
};

namespace trait {
enum : uint32_t {
  Gives = 1 << 0,  ///< Has a result.
  Binds = 1 << 1,  ///< Defines a scalar variable: for its first region if it has one, else for what follows.
  Pure = 1 << 2,   ///< May be erased when unused.
  Writes = 1 << 3, ///< Changes its last operand.
  Elementwise = 1 << 4, ///< Each element of the result depends on the same element of each operand.
  Expensive = 1 << 5,   ///< Not worth computing twice.
  Compares = 1 << 6,
  Layout = 1 << 7, ///< Only index arithmetic.
  OneRegion = 1 << 8,
  TwoRegions = 1 << 9,
  TensorStage = 1 << 10,
  Lowered = 1 << 11,   ///< Belongs to the stages after the Tensor Graph.
  Open = 1 << 12,      ///< A target's own: any attributes, and a result or a variable if it likes.
  Sequenced = 1 << 13, ///< Stays in the control program, and keeps its place among the work around it.
  Prints = 1 << 14,
  Window = 1 << 15,    ///< Picks a box of a tensor, by an offset on each axis.
  HasExtent = 1 << 16, ///< Has no result, and so states how many elements it covers.
  AlongAxis = 1 << 17,
  Reduces = 1 << 18,
  Strided = 1 << 19,    ///< Loads or stores at an offset, with a stride for each axis.
  Indexed = 1 << 20,    ///< Its second operand holds the positions that it accesses.
  JoinsSides = 1 << 21, ///< Orders the cube side and the vector side of a mixed task.

  Printing = Prints | Sequenced,
  AnyStage = TensorStage | Lowered,
  TensorValue = Gives | Pure | TensorStage,
  AnyValue = Gives | Pure | AnyStage,
  Cheap = AnyValue | Elementwise,
  Costly = Cheap | Expensive,
};
} // namespace trait

struct OpInfo {
  llvm::StringLiteral spelling;
  unsigned minOperands, maxOperands;
  uint32_t traits;

  bool has(uint32_t wanted) const { return (traits & wanted) == wanted; }
  unsigned regionCount() const { return has(trait::TwoRegions) ? 2 : has(trait::OneRegion); }
};

/// In graph text.
constexpr llvm::StringLiteral wordBeforeSecondRegion(OpKind kind) {
  if (kind == OpKind::Sides)
    return "vector";
  return kind == OpKind::If ? llvm::StringLiteral("else") : llvm::StringLiteral("touching");
}

const OpInfo &infoOf(OpKind kind);
std::optional<OpKind> parseOpKind(llvm::StringRef spelling);

} // namespace ptoc
