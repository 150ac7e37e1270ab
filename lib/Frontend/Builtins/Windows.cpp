// view, assemble and their kin. Every access is clipped here; later stages trust the extents.
#include "Frontend/Builtins/Windows.h"

#include "Frontend/Builtins/BoxWrite.h"
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"
#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

void checkOffset(Emitter &emitter, const Value *x, const Window &window, int axis) {
  const Sym offset = window.offsets[axis], size = x->type.shape[axis];
  const bool isIndex = llvm::is_contained(window.indexed, axis);
  Sym isInside = logicalAnd(lessOrEqual(0, offset), lessThan(offset, size));
  if (!isIndex && isInside != 1)
    isInside = logicalAnd(lessOrEqual(0, offset), lessThan(offset, max(size, 1)));
  if (isInside != 1)
    emitter.require(logicalOr(isInside, window.isExempt), ErrorCode::ViewOutOfRange,
                    isIndex ? "index " : "offset ", offset, " is outside axis ", axis, " of ",
                    emitter.subject(x), ", whose shape is ", x->type.shape);
}

Value *reinterpret(Emitter &emitter, Value *x, DType dtype) {
  if (dtype == x->type.dtype)
    return x;
  // A bool holds only 0 or 1.
  if (dtype == DType::Bool) {
    Value *bytes = reinterpret(emitter, x, DType::U8);
    return emitter.build().cast(bytes, dtype);
  }
  Type type = x->type.withDType(dtype);
  const int64_t from = bitsOf(x->type.dtype), to = bitsOf(dtype), unit = std::min({from, to, int64_t{8}});
  const Sym length = type.shape.back() * (from / unit);
  emitter.require(equalTo(floorMod(length, to / unit), 0), ErrorCode::InvalidValue, "a row of ", x->type,
                  " has ", length, unit == 8 ? " bytes" : " half bytes", ", which is no whole number of ",
                  dtype, " elements");
  for (Sym *size : {&type.shape.back(), &type.valid.back()})
    *size = floorDiv(*size * (from / unit), to / unit);
  return emitter.value(OpKind::Bitcast, {x}, std::move(type));
}

Object view(Invocation &call) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x");
  if (call["shape"].is<DType>())
    emitter.fail(ErrorCode::BadCall, "'dtype' of 'view' needs its keyword", Fix{"write view(x, dtype=...)"});
  const bool hasWindow = call.has("shape") || call.has("offsets") || call.has("valid_shape");
  if (call.has("dtype") ? hasWindow : !call.has("shape") || !call.has("offsets"))
    emitter.fail(ErrorCode::BadCall, "'view' needs either 'shape' and 'offsets', or only 'dtype'",
                 Fix{"call it as view(x, shape, offsets, valid_shape=) or view(x, dtype=)"});
  if (!hasWindow)
    return reinterpret(emitter, x, call.dtype("dtype"));

  Syms shape = call.perAxis("shape", x->type);
  Window window{.offsets = call.perAxis("offsets", x->type), .isExempt = anyEmpty(shape)};
  for (Sym &size : shape)
    size = max(size, 0);
  Syms wanted = shape;
  window.isExempt = logicalOr(window.isExempt, call.narrowToValidShape(x->type, wanted));
  return viewWindow(emitter, x, window, shape, wanted);
}

Object assemble(Invocation &call, bool adds) {
  Emitter &emitter = call.emitter;
  Value *x = call.tensor("x"), *buffer = call.writable("buf");
  if (x->type.rank() != buffer->type.rank())
    emitter.fail(ErrorCode::InvalidValue, "'", emitter.operation, "' needs one rank, but writes ", x->type,
                 " of rank ", x->type.rank(), " to ", buffer->type, " of rank ", buffer->type.rank(),
                 Fix{"add or remove axes with unsqueeze or reshape, or write `buf[i, a:b] = x`"});
  requireSameDType(emitter, buffer, x);
  call.flag("parallel");
  Window window{.offsets = call.perAxis("offsets", buffer->type), .isExempt = anyEmpty(x->type.valid)};
  Syms wanted = x->type.valid;
  window.isExempt = logicalOr(window.isExempt, call.narrowToValidShape(x->type, wanted));
  const Syms extent = clipToTensor(emitter, buffer, window, wanted);
  // Narrowed by valid_shape alone, so that --strict-valid sees what the buffer clips.
  x = corner(emitter, x, x->type.shape, wanted);
  if (adds) {
    // Not a read that needs a producer: a fresh buffer is a total of zero.
    Value *present = emitter.value(OpKind::View, {emitter.contentsOf(buffer)},
                                   {x->type.dtype, x->type.shape, extent}, {attr::offsets(window.offsets)});
    x = elementwise(emitter, OpKind::Add, {present, x});
  }
  writeBox(emitter, buffer, {x, window.offsets, extent});
  return {};
}

Object move(Invocation &call) {
  const Object source = call.operand("x");
  writeSubscript(call.emitter, call.writable("buf"), {}, source);
  return {};
}

} // namespace

Syms clipToTensor(Emitter &emitter, const Value *x, const Window &window, llvm::ArrayRef<Sym> wanted) {
  Syms extents;
  for (int axis = 0; axis < x->type.rank(); ++axis) {
    checkOffset(emitter, x, window, axis);
    const Sym offset = window.offsets[axis], valid = x->type.valid[axis];
    const bool isWhole = valid == x->type.shape[axis];
    // What was just checked needs no clamp. An exempt access is empty on some other axis.
    Sym available = valid - offset;
    if (isWhole && llvm::is_contained(window.indexed, axis))
      available = 1;
    else if (offset != 0 && (!isWhole || window.isExempt != 0 || provablyPositive(-available)))
      available = max(available, 0);
    extents.push_back(emitter.named(min(wanted[axis], available)));
  }
  return extents;
}

Value *viewWindow(Emitter &emitter, Value *x, const Window &window, llvm::ArrayRef<Sym> shape,
                  llvm::ArrayRef<Sym> wanted) {
  const Syms valid = clipToTensor(emitter, x, window, wanted);
  if (llvm::all_of(window.offsets, [](Sym offset) { return offset == 0; }))
    return corner(emitter, x, shape, valid);
  return emitter.value(OpKind::View, {x}, {x->type.dtype, Syms(shape), valid},
                       {attr::offsets(window.offsets)});
}

void addWindows(Library &library) {
  library.add("view(x, shape=, offsets=, *, valid_shape=, dtype=)", view);
  constexpr llvm::StringLiteral Writing = "(x, offsets, buf, *, valid_shape=, parallel=)";
  library.add("assemble", Writing, [](Invocation &call) { return assemble(call, false); });
  library.add("atomic_add", Writing, [](Invocation &call) { return assemble(call, true); });
  library.add("move(buf, x)", move);
}

} // namespace ptoc::frontend
