#pragma once

// A typed view of each operation in Ops.def, and of each family of operations:
//
//   const ForOp loop(op);
//   if (loop.independent() && loop.step() == 1) ...
//
// An attribute that may be absent gives an optional, or false if it is a flag.

#include "IR/Graph.h"

#include <cassert>

namespace ptoc {

class OpView {
protected:
  OpView(const Op &op, [[maybe_unused]] bool isRightKind) : op(op) { assert(isRightKind); }

  template <class T>
  T needed(const AttrKey<T> &key) const {
    const std::optional<T> given = op.get(key);
    if (!given)
      lacks(key.name);
    return *given;
  }
  template <class T>
  std::optional<T> allowed(const AttrKey<T> &key) const {
    return op.get(key);
  }
  bool allowed(const AttrKey<bool> &key) const { return op.get(key).value_or(false); }
  /// A negative position counts from the end.
  Value *operand(int position) const {
    return position < 0 ? op.operands.end()[position] : op.operands[position];
  }

  const Op &op;

private:
  [[noreturn]] void lacks(llvm::StringRef name) const;
};

#define NEEDS(key)                                                                                           \
  auto key() const { return needed(attr::key); }
#define MAY(key)                                                                                             \
  auto key() const { return allowed(attr::key); }
#define OPERAND(name, position)                                                                              \
  Value *name() const { return operand(position); }
#define PTOC_VIEW(Name, test, fields)                                                                        \
  struct Name : OpView {                                                                                     \
    explicit Name(const Op &op) : OpView(op, test) {}                                                        \
    explicit Name(const Op *op) : Name(*op) {}                                                               \
    fields                                                                                                   \
  };
#define PTOC_OP(Kind, spelling, least, most, traits, rule, fields)                                           \
  PTOC_VIEW(Kind##Op, op.kind == OpKind::Kind, fields)
#include "IR/Ops.def"

// clang-format off
// The families, each of which has a trait.
PTOC_VIEW(WindowOp,    op.has(trait::Window),    NEEDS(offsets) MAY(steps))
PTOC_VIEW(ExtentOp,    op.has(trait::HasExtent), NEEDS(extent))
PTOC_VIEW(AxisOp,      op.has(trait::AlongAxis), NEEDS(axis))
PTOC_VIEW(ReductionOp, op.has(trait::Reduces),   NEEDS(axis) NEEDS(reduction))
PTOC_VIEW(StridedOp,   op.has(trait::Strided),   NEEDS(offset) NEEDS(strides)
                                                 OPERAND(buffer, op.has(trait::Writes) ? -1 : 0))
// `step` and `size` belong to those that are strided too.
PTOC_VIEW(IndexedOp,   op.has(trait::Indexed),   OPERAND(indices, 1) MAY(skip) MAY(add) NEEDS(step) NEEDS(size))
// clang-format on

#undef NEEDS
#undef MAY
#undef OPERAND
#undef PTOC_VIEW

/// How far apart the elements of a window are, on each axis of the tensor that it accesses.
inline Syms stepsOf(const Op &window) {
  const WindowOp view(window);
  return view.steps() ? Syms(*view.steps()) : Syms(view.offsets().size(), 1);
}
inline bool hasSteps(const Op &window) { return window.has(trait::Window) && WindowOp(window).steps(); }

inline bool isIndependentLoop(const Op &op) { return op.kind == OpKind::For && ForOp(op).independent(); }

} // namespace ptoc
