#include "Interpreter/StrictValid.h"

#include "IR/OpViews.h"
#include "Runtime/Module/Signature.h"

namespace ptoc::reference {
namespace {

bool isStretched(const Op &op, size_t operand, size_t axis) {
  return op.operands[operand]->type.shape[axis] == 1;
}

/// Whether the operands of `op` meet position by position on `axis`.
bool pairsUp(const Op &op, size_t axis, size_t rank) {
  switch (op.kind) {
  case OpKind::ScaledMatmul:
  case OpKind::Matmul: return axis + 2 < rank;
  case OpKind::Concat:
  case OpKind::Gather: return static_cast<int64_t>(axis) != AxisOp(op).axis();
  case OpKind::Scatter: return true;
  default: return op.has(trait::Elementwise);
  }
}

} // namespace

void StrictValid::inspect(const Op &op, llvm::ArrayRef<const Tensor *> operands) {
  if (operands.size() < 2)
    return;
  const size_t rank = operands.front()->rank();
  if (op.kind == OpKind::Matmul || op.kind == OpKind::ScaledMatmul)
    compare(op, *operands[0], rank - 1, *operands[1], rank - 2);
  for (size_t axis = 0; axis < rank; ++axis) {
    const Tensor *earlier = nullptr;
    for (size_t i = 0; i < operands.size() && pairsUp(op, axis, rank); ++i) {
      if (isStretched(op, i, axis))
        continue;
      if (earlier && earlier->shape[axis] == operands[i]->shape[axis])
        compare(op, *earlier, axis, *operands[i], axis);
      earlier = operands[i];
    }
  }
}

void StrictValid::compare(const Op &op, const Tensor &a, size_t axisOfA, const Tensor &b, size_t axisOfB) {
  if (a.valid[axisOfA] == b.valid[axisOfB] || !isFirstAt(op, false))
    return;
  diagnostics.warn(diagnose(op.location, ErrorCode::ValidNarrowed,
                            "the valid extents " + formatShape(a.valid) + " and " + formatShape(b.valid) +
                                " meet in '" + op.info().spelling.str() + "', which uses only " +
                                std::to_string(std::min(a.valid[axisOfA], b.valid[axisOfB])) + " of " +
                                std::to_string(std::max(a.valid[axisOfA], b.valid[axisOfB])) + " on axis " +
                                std::to_string(axisOfA)));
}

void StrictValid::inspectWrite(const Op &op, const Tensor &x, const Tensor &buffer,
                               llvm::ArrayRef<int64_t> offset, llvm::ArrayRef<int64_t> extent) {
  if (isEmpty(x.valid))
    return;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const bool reachesEnd = offset[axis] >= buffer.valid[axis] - extent[axis];
    if (reachesEnd && extent[axis] < x.valid[axis] && isFirstAt(op, true))
      diagnostics.warn(diagnose(op.location, ErrorCode::ValidNarrowed,
                                "this write of " + formatShape(x.valid) + " elements at " +
                                    formatShape(offset) + " is clipped to " + formatShape(extent) +
                                    " by its buffer of shape " + formatShape(buffer.shape)));
  }
}

bool StrictValid::isFirstAt(const Op &op, bool isWrite) {
  decltype(reported)::value_type place{isWrite, {}};
  for (const Location *location = op.location; location; location = location->caller)
    place.second.emplace_back(location->file, location->line, location->column);
  return reported.insert(std::move(place)).second;
}

} // namespace ptoc::reference
