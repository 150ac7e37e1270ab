#include "Passes/Nest/StridedView.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Neighbouring axes that step through memory as one.
struct Run {
  Sym size, stride;
};

std::optional<Syms> reshapedStrides(llvm::ArrayRef<Sym> from, llvm::ArrayRef<Sym> strides,
                                    llvm::ArrayRef<Sym> to) {
  llvm::SmallVector<Run> runs; // Innermost first.
  for (auto [size, stride] : llvm::zip(llvm::reverse(from), llvm::reverse(strides))) {
    if (size == 1)
      continue;
    if (!runs.empty() && stride == runs.back().size * runs.back().stride)
      runs.back().size = runs.back().size * size;
    else
      runs.push_back({size, stride});
  }
  if (runs.empty())
    runs.push_back({1, 1});
  Syms result(to.size());
  size_t run = 0;
  Sym taken = 1;
  for (size_t axis = to.size(); axis-- > 0;) {
    if (run + 1 < runs.size() && provablyEqual(taken, runs[run].size)) {
      ++run;
      taken = 1;
    }
    result[axis] = runs[run].stride * taken;
    taken = taken * to[axis];
  }
  return run + 1 == runs.size() ? std::optional(result) : std::nullopt;
}

std::optional<StridedView> reinterpreted(StridedView view, const Type &from, const Type &to) {
  const int64_t before = sizeOf(from.dtype), after = sizeOf(to.dtype);
  if (before == after)
    return view;
  if (view.strides.back() != 1 && from.shape.back() != 1)
    return std::nullopt;
  view.strides.back() = view.offset; // Scaled with the rest.
  for (Sym &distance : view.strides) {
    if (!provablyDivisible(distance * before, after))
      return std::nullopt;
    distance = floorDiv(distance * before, after);
  }
  view.offset = std::exchange(view.strides.back(), 1);
  return view;
}

} // namespace

StridedView StridedView::windowOf(const Op &op) const {
  StridedView window = at(WindowOp(op).offsets());
  for (auto [stride, step] : llvm::zip(window.strides, stepsOf(op)))
    stride = stride * step;
  return window;
}

std::optional<StridedView> StridedView::reshaped(llvm::ArrayRef<Sym> from, llvm::ArrayRef<Sym> to) const {
  const std::optional<Syms> newStrides = reshapedStrides(from, strides, to);
  return newStrides ? std::optional(StridedView{buffer, offset, *newStrides}) : std::nullopt;
}

std::optional<StridedView> StridedView::through(const Op &layout, bool isWhole) const {
  const Type &from = layout.operands[0]->type, &to = layout.result->type;
  StridedView result = *this;
  switch (layout.kind) {
  case OpKind::View: return windowOf(layout);
  case OpKind::Permute:
    for (auto [stride, source] : llvm::zip(result.strides, PermuteOp(layout).order()))
      stride = strides[*source.constant()];
    return result;
  case OpKind::Broadcast:
    for (auto [stride, size] : llvm::zip(result.strides, from.shape))
      if (size == 1)
        stride = 0;
    return result;
  default: break;
  }
  if (isWhole)
    return StridedView{buffer, 0, contiguousStrides(to.shape)};
  if (layout.kind == OpKind::Bitcast)
    return reinterpreted(*this, from, to);
  return reshaped(from.shape, to.shape);
}

std::optional<llvm::SmallVector<int>> axesKeptBy(const Op &reshape) {
  const Syms &to = reshape.result->type.shape;
  const auto isLong = [](Sym size) { return size != 1; };
  const Sym *next = llvm::find_if(to, isLong);
  llvm::SmallVector<int> axes;
  for (Sym size : reshape.operands[0]->type.shape) {
    if (isLong(size) && (next == to.end() || *next != size))
      return std::nullopt;
    axes.push_back(isLong(size) ? static_cast<int>(next - to.begin()) : -1);
    if (isLong(size))
      next = std::find_if(next + 1, to.end(), isLong);
  }
  return next == to.end() ? std::optional(axes) : std::nullopt;
}

} // namespace ptoc
