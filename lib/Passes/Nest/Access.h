#pragma once

#include "IR/Builder.h"

namespace ptoc {

/// The elements of a buffer that one load or store of a nest touches.
struct Access {
  Op *op;
  Value *buffer;
  DType dtype;
  Sym offset;
  Syms strides, extent; ///< An axis of extent 1 has stride 0.
  bool isWrite;
  /// Whether each point of the nest touches its own element; not so through an index, or in a matmul's
  /// operand.
  bool isPointwise;

  /// Then the offset and the strides do not say where in the buffer it is.
  bool isRemapped() const { return op && (op->kind == OpKind::LoadPaged || op->kind == OpKind::LoadNz); }
};

/// In the nest's order. An indexed access has one more axis, for the whole range of its index. A paged load
/// gives a second access, to its table.
std::vector<Access> accessesOf(const Op &nest);

/// From the first element to past the last, leaving out the axes that step by multiples of `pitch`.
Sym spanOf(const Access &access, std::optional<Sym> pitch = {});
/// Whether both touch the same element at each point.
bool coincide(const Access &a, const Access &b);
bool provablyDisjoint(const Access &a, const Access &b);

/// Adds a `touch` for each distinct access.
void buildFootprints(const Builder &builder, llvm::ArrayRef<Access> accesses);

} // namespace ptoc
