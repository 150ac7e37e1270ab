// x[i, a:b:step, ...], read and written.
#include "Frontend/Builtins/BoxWrite.h"
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/IndexedSlices.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Builtins/Windows.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptoc::frontend {
namespace {

struct Selection {
  Window window;
  Syms shape;                       ///< With 1 for an indexed axis.
  Syms spans;                       ///< How far the selected elements reach from the offsets.
  Syms steps;                       ///< All are positive.
  llvm::SmallVector<int> backwards; ///< The axes whose step was negative.

  void addAxis(Sym offset, Sym count, Sym span, int64_t step) {
    window.offsets.push_back(offset);
    shape.push_back(count);
    spans.push_back(span);
    steps.push_back(step);
  }
  bool hasSteps() const {
    return llvm::any_of(steps, [](Sym step) { return step != 1; });
  }
};

Sym integerOf(Emitter &emitter, const Object &given) {
  if (!given.integer()) {
    const Value *x = given.tensor();
    emitter.fail(ErrorCode::InvalidType, "an index must be an integer scalar, but this is ", given.describe(),
                 Fix{given.is<None>() ? "add an axis with unsqueeze(x, dim)"
                     : x && x->type.shape != Syms{1}
                         ? "index by a tensor with index_select or gather, or mask with where"
                         : scalarAdvice(given)});
  }
  return *given.integer();
}

/// A negative constant counts back from `size`, and so does a negative number that is written as `-n`.
Sym indexOf(Emitter &emitter, const Subscript::Bound &index, Sym size) {
  const Sym position = integerOf(emitter, index.value);
  return index.isNegation || position.isConstant() ? position + size * lessThan(position, 0) : position;
}

/// As an index, but `-n` is the end itself when `n` is 0.
Sym boundOf(Emitter &emitter, const Subscript::Bound &bound, Sym size, Sym byDefault) {
  if (bound.value.is<None>())
    return byDefault;
  const Sym position = integerOf(emitter, bound.value);
  return bound.isNegation ? position + size * lessThan(position, 1) : indexOf(emitter, bound, size);
}

int64_t stepOf(Emitter &emitter, const Subscript &slice) {
  if (slice.step.is<None>())
    return 1;
  const Sym step = integerOf(emitter, slice.step);
  if (!step.constant())
    emitter.fail(ErrorCode::NotConstant, "the step of a slice must be a constant, but ", step,
                 " is known only at run time", Fix{"use index_select(x, dim, arange(start, stop, step))"});
  if (step == 0 || fitsIn(step, DType::I32) == 0)
    emitter.fail(ErrorCode::InvalidValue, "a slice cannot have the step ", step);
  return *step.constant();
}

/// Selects the same elements forwards; the caller reverses them.
void selectBackwards(Emitter &emitter, const Subscript &slice, Sym size, int64_t stride,
                     Selection &selection) {
  const Sym first = min(max(boundOf(emitter, slice.start, size, size - 1), -1), size - 1);
  const Sym count = ceilDiv(max(first - max(boundOf(emitter, slice.stop, size, -1), -1), 0), stride);
  selection.window.isExempt = logicalOr(selection.window.isExempt, anyEmpty(count));
  selection.backwards.push_back(static_cast<int>(selection.shape.size()));
  selection.addAxis(first - (count - 1) * stride, count, count * stride, stride);
}

void selectAxis(Emitter &emitter, const Subscript &subscript, Sym size, Selection &selection) {
  Window &window = selection.window;
  if (subscript.kind == Subscript::Kind::Index) {
    window.indexed.push_back(static_cast<int>(selection.shape.size()));
    return selection.addAxis(indexOf(emitter, subscript.start, size), 1, 1, 1);
  }
  const int64_t step = stepOf(emitter, subscript);
  if (step < 0)
    return selectBackwards(emitter, subscript, size, -step, selection);
  const Sym start = boundOf(emitter, subscript.start, size, 0),
            stop = boundOf(emitter, subscript.stop, size, size);
  Sym length = start == 0 ? stop : wrapped(stop - start);
  if (!subscript.start.value.is<None>() || !subscript.stop.value.is<None>()) {
    window.isExempt = logicalOr(window.isExempt, anyEmpty(length));
    length = length == size ? size : max(length, 0);
  }
  selection.addAxis(start, ceilDiv(length, step), length, step);
}

/// Checks the selection against `x`, and gives how many of the `wanted` elements are valid there.
Syms clipSelection(Emitter &emitter, const Value *x, const Selection &selection, Syms wanted) {
  Syms spans = wanted;
  for (auto [span, own, step] : llvm::zip(spans, selection.spans, selection.steps))
    span = step == 1 ? span : own;
  spans = clipToTensor(emitter, x, selection.window, spans);
  for (auto [count, span, step] : llvm::zip(wanted, spans, selection.steps))
    count = step == 1 ? span : min(count, ceilDiv(span, step));
  return wanted;
}

/// `x` in reverse order along `axis`.
Value *reversed(Emitter &emitter, Value *x, int axis) {
  const Sym size = x->type.shape[axis];
  if (size == 1)
    return x;
  emitter.require(equalTo(x->type.valid[axis], size), ErrorCode::ValidShapeLost,
                  "a negative step reverses axis ", axis, ", of which only ", x->type.valid[axis], " of ",
                  size, " elements are valid",
                  Fix{"start the slice at the last valid element, or make all valid with fillpad(x, value)"});
  requirePositionsFit(emitter, size);
  Value *positions = emitter.build().iota(DType::I32, 1, 0, size, size);
  positions->definer->set(attr::start(1 - size));
  return selectSlices(emitter, x, axis, elementwise(emitter, OpKind::Neg, Object(positions)));
}

Selection selectWindow(Emitter &emitter, const Type &type, llvm::ArrayRef<Subscript> subscripts) {
  const auto isEllipsis = [](const Subscript &subscript) {
    return subscript.kind == Subscript::Kind::Ellipsis;
  };
  const int64_t ellipses = llvm::count_if(subscripts, isEllipsis), given = std::ssize(subscripts) - ellipses;
  if (ellipses > 1)
    emitter.fail(ErrorCode::InvalidValue, "'...' can be used only once between brackets");
  if (given > type.rank())
    emitter.fail(ErrorCode::InvalidValue, type, " has rank ", type.rank(), ", but got ", given, " indices");

  llvm::SmallVector<Subscript, MaxRank> perAxis(subscripts.take_until(isEllipsis));
  const size_t before = perAxis.size();
  perAxis.append(type.rank() - given, {Subscript::Kind::Slice});
  llvm::append_range(perAxis, subscripts.drop_front(before + ellipses));
  Selection selection;
  for (auto [subscript, size] : llvm::zip(perAxis, type.shape))
    selectAxis(emitter, subscript, size, selection);
  return selection;
}

bool isIdentifier(llvm::StringRef text) {
  return !text.empty() && !llvm::isDigit(text.front()) && llvm::all_of(text, continuesName);
}

Object readElement(Emitter &emitter, Value *x, llvm::ArrayRef<Sym> index) {
  const std::string subject = emitter.subject(x);
  for (auto [axis, position, valid] : llvm::enumerate(index, x->type.valid))
    emitter.require(logicalAnd(lessOrEqual(0, position), lessThan(position, valid)),
                    ErrorCode::ViewOutOfRange, "index ", position, " is outside axis ", axis, " of ", subject,
                    x->type.valid == x->type.shape ? ", whose shape is " : ", whose valid shape is ",
                    x->type.valid);
  const llvm::StringRef name = emitter.nameOf(x);
  const Sym element = emitter.readElement(x, index, isIdentifier(name) ? name : "element");
  return x->type.dtype == DType::Bool ? Object(Truth{element, false}) : element;
}

int64_t listPosition(Emitter &emitter, Sym position) {
  if (!position.constant())
    emitter.fail(ErrorCode::NotConstant, "a list needs a constant index, but ", position,
                 " is known only at run time",
                 Fix{"unroll the loop with `range`, or keep the items in a tensor"});
  return *position.constant();
}

Object readList(Emitter &emitter, const List &list, llvm::ArrayRef<Subscript> subscripts) {
  const Subscript &only = subscripts.front();
  if (subscripts.size() > 1 || only.kind == Subscript::Kind::Ellipsis)
    emitter.fail(ErrorCode::InvalidValue, "a list takes one index or one slice");
  const int64_t size = list.size();
  if (only.kind == Subscript::Kind::Index) {
    const int64_t position = listPosition(emitter, indexOf(emitter, only.start, size));
    if (position < 0 || position >= size)
      emitter.fail(ErrorCode::InvalidValue, "index ", *only.start.value.integer(), " is outside a list of ",
                   size);
    return list.items()[position];
  }
  const int64_t step = stepOf(emitter, only);
  const int64_t lowest = step > 0 ? 0 : -1, highest = lowest + size;
  const auto bound = [&](const Subscript::Bound &given, int64_t byDefault) {
    return std::clamp(listPosition(emitter, boundOf(emitter, given, size, byDefault)), lowest, highest);
  };
  const int64_t start = bound(only.start, step > 0 ? lowest : highest);
  const int64_t stop = bound(only.stop, step > 0 ? highest : lowest);
  std::vector<Object> items;
  for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step)
    items.push_back(list.items()[i]);
  return emitter.list(std::move(items));
}

/// `source` with the buffer's rank, each size being the window's or the constant 1.
Value *fitToWindow(Emitter &emitter, const Object &source, const Value *buffer, const Selection &selection) {
  const DType dtype = buffer->type.dtype;
  if (source.isScalar())
    return splat(emitter, source, dtype, buffer->type.rank());
  if (!source.tensor())
    emitter.fail(ErrorCode::InvalidType, "only a tensor or a scalar can be written, but this is ",
                 source.describe(),
                 Fix{source.is<List>() ? "take one item, as in `values, indices = topk(x, k)`" : ""});
  if (source.tensor()->type.dtype != dtype)
    emitter.fail(ErrorCode::InvalidType, "cannot write ", source.tensor()->type, " to ",
                 emitter.subject(buffer), ", which is ", buffer->type,
                 Fix{castAdvice(source.tensor()->type.dtype, dtype)});
  // A single element is written as a tensor of shape [1].
  const llvm::ArrayRef<int> dropped =
      llvm::ArrayRef(selection.window.indexed).take_front(buffer->type.rank() - 1);
  Syms kept = selection.shape;
  for (int axis : llvm::reverse(dropped))
    kept.erase(kept.begin() + axis);
  Value *x = broadcastable(emitter, emitter.snapshot(source.tensor()), kept);
  Type type = x->type;
  for (int axis : dropped)
    for (Syms *sizes : {&type.shape, &type.valid})
      sizes->insert(sizes->begin() + axis, 1);
  return reshaped(emitter, x, std::move(type));
}

} // namespace

Object readSubscript(Emitter &emitter, const Object &base, llvm::ArrayRef<Subscript> subscripts) {
  if (const List *list = base.as<List>())
    return readList(emitter, *list, subscripts);
  if (!base.tensor())
    emitter.fail(ErrorCode::InvalidType, "only a tensor or a list can be indexed, but this is ",
                 base.describe(), Fix{base.is<DType>() ? "make a buffer with tensor(shape, dtype)" : ""});
  Value *x = emitter.snapshot(base.tensor());
  const Selection selection = selectWindow(emitter, x->type, subscripts);
  const Window &window = selection.window;
  const Syms &shape = selection.shape;
  if (std::ssize(window.indexed) == x->type.rank() && !isFloat(x->type.dtype))
    return readElement(emitter, x, window.offsets);
  if (selection.hasSteps())
    x = emitter.value(OpKind::View, {x}, {x->type.dtype, shape, clipSelection(emitter, x, selection, shape)},
                      {attr::offsets(window.offsets), attr::steps(selection.steps)});
  else
    x = viewWindow(emitter, x, window, shape, shape);
  for (int axis : selection.backwards)
    x = reversed(emitter, x, axis);
  return withoutAxes(emitter, x, window.indexed);
}

void writeSubscript(Emitter &emitter, Value *buffer, llvm::ArrayRef<Subscript> subscripts,
                    const Object &source) {
  Selection selection = selectWindow(emitter, buffer->type, subscripts);
  Value *x = fitToWindow(emitter, source, buffer, selection);
  for (int axis : selection.backwards)
    x = reversed(emitter, x, axis);
  Window &window = selection.window;
  window.isExempt = logicalOr(window.isExempt, anyEmpty(x->type.valid));
  const Syms extent = clipSelection(emitter, buffer, selection, stretchedValid(x->type, selection.shape));
  writeBox(emitter, buffer, {x, window.offsets, extent, selection.steps});
}

} // namespace ptoc::frontend
