// x[i, a:b, ...], read and written.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Builtins/Windows.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptoc::frontend {
namespace {

struct Selection {
  Window window;
  Syms shape; ///< With 1 for an indexed axis.
};

/// A negative constant counts back from `size`.
Sym positionOf(Emitter &emitter, const Object &given, Sym size) {
  if (!given.integer()) {
    const Value *x = given.tensor();
    emitter.fail(ErrorCode::InvalidType, "an index must be an integer scalar, but this is ", given.describe(),
                 Fix{given.is<None>() ? "add an axis with unsqueeze(x, dim)"
                     : x && x->type.shape != Syms{1}
                         ? "index by a tensor with index_select or gather, or mask with where"
                         : scalarAdvice(given)});
  }
  const Sym position = *given.integer();
  return position.constant() && position.constant() < 0 ? size + position : position;
}

void selectAxis(Emitter &emitter, const Subscript &subscript, Sym size, Selection &selection) {
  Window &window = selection.window;
  if (subscript.kind == Subscript::Kind::Index) {
    window.indexed.push_back(static_cast<int>(selection.shape.size()));
    window.offsets.push_back(positionOf(emitter, subscript.start, size));
    selection.shape.push_back(1);
    return;
  }
  const bool hasStart = !subscript.start.is<None>(), hasStop = !subscript.stop.is<None>();
  const Sym start = hasStart ? positionOf(emitter, subscript.start, size) : 0;
  const Sym stop = hasStop ? positionOf(emitter, subscript.stop, size) : size;
  Sym length = start == 0 ? stop : wrapped(stop - start);
  if (hasStart || hasStop) {
    window.isExempt = logicalOr(window.isExempt, anyEmpty(length));
    length = length == size ? size : max(length, 0);
  }
  window.offsets.push_back(start);
  selection.shape.push_back(length);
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

int64_t listPosition(Emitter &emitter, const Object &given, int64_t size) {
  const Sym position = positionOf(emitter, given, size);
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
    const int64_t position = listPosition(emitter, only.start, size);
    if (position < 0 || position >= size)
      emitter.fail(ErrorCode::InvalidValue, "index ", *only.start.integer(), " is outside a list of ", size);
    return list.items()[position];
  }
  const auto bound = [&](const Object &given, int64_t byDefault) {
    return given.is<None>() ? byDefault : std::clamp<int64_t>(listPosition(emitter, given, size), 0, size);
  };
  const int64_t start = bound(only.start, 0), stop = std::max(start, bound(only.stop, size));
  return emitter.list(list.items().slice(start, stop - start).vec());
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
  const auto [window, shape] = selectWindow(emitter, x->type, subscripts);
  if (std::ssize(window.indexed) == x->type.rank() && !isFloat(x->type.dtype))
    return readElement(emitter, x, window.offsets);
  return withoutAxes(emitter, viewWindow(emitter, x, window, shape, shape), window.indexed);
}

void writeSubscript(Emitter &emitter, Value *buffer, llvm::ArrayRef<Subscript> subscripts,
                    const Object &source) {
  Selection selection = selectWindow(emitter, buffer->type, subscripts);
  Value *x = fitToWindow(emitter, source, buffer, selection);
  Window &window = selection.window;
  window.isExempt = logicalOr(window.isExempt, anyEmpty(x->type.valid));
  const Syms extent = clipToTensor(emitter, buffer, window, stretchedValid(x->type, selection.shape));
  emitter.build().write(x, buffer, window.offsets, extent);
}

} // namespace ptoc::frontend
