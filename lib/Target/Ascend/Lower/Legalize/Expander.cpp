#include "Target/Ascend/Lower/Legalize/Expander.h"

#include "Support/Elements.h"

namespace ptoc::ascend {
namespace {

llvm::SmallVector<Value *, 3> valuesOf(llvm::ArrayRef<Expr> operands) {
  llvm::SmallVector<Value *, 3> values;
  for (const Expr &operand : operands)
    values.push_back(operand.value);
  return values;
}

} // namespace

Type broadcastOf(llvm::ArrayRef<Expr> operands) { return broadcastType(valuesOf(operands)); }

std::optional<Sym> constantIn(const Value *tile) {
  if (tile->definer->kind != OpKind::Full || !FullOp(tile->definer).value().isConstant())
    return std::nullopt;
  const int64_t word = FullOp(tile->definer).value().constantWord();
  const DType dtype = tile->type.dtype;
  if (!isFloat(dtype))
    return wrappedTo(dtype, word);
  std::byte element[sizeof(float)];
  storeFloat(element, dtype, wordToFloat(word));
  return Sym::ofFloat(loadFloat(element, dtype));
}

Expr reinterpret(Expr x, DType dtype) {
  return x.owner->wrap(x.owner->builder.value(OpKind::Instr, {x.value}, x.type().withDType(dtype),
                                              {attr::instruction(InstrKind::Bitcast)}));
}

Expr Expander::native(OpKind kind, llvm::ArrayRef<Expr> operands) {
  return wrap(builder.elementwise(kind, valuesOf(operands)));
}

Expr Expander::stretch(Expr x, const Type &like) {
  const Type type = like.withDType(x.dtype());
  if (x.dtype() == DType::I64 && (isSplat(x) || x.type().shape != type.shape)) {
    const auto copyEach = [&] {
      return mapElements(type, {x}, [](llvm::ArrayRef<Sym> elements) { return elements[0]; });
    };
    if (!isWorthMeasuring(type))
      return copyEach();
    return inI32IfSmall(
        type, {x}, [](llvm::ArrayRef<Sym>) { return Sym(1); },
        [&](llvm::ArrayRef<Expr> narrow) { return stretch(narrow[0], type); }, copyEach);
  }
  return wrap(builder.value(OpKind::Instr, {x.value}, type, {attr::instruction(InstrKind::Stretch)}));
}

Expr Expander::materialize(Expr x, const Type &like) {
  const bool cannotBeFilled = x.dtype() == DType::I64 && isSplat(x);
  return x.type().shape == like.shape && !cannotBeFilled ? x : stretch(x, like);
}

void Expander::assign(Expr x, Expr variable) {
  const Expr source = x.dtype() == DType::I64 ? materialize(x, variable.type()) : x;
  builder.op(OpKind::Assign, {source.value, variable.value});
}

Expr Expander::either(Sym condition, const Type &type, llvm::function_ref<Expr()> then,
                      llvm::function_ref<Expr()> otherwise) {
  if (condition.isConstant())
    return condition != 0 ? then() : otherwise();
  const Expr result = variable(type);
  when(condition, [&] { assign(then(), result); }, [&] { assign(otherwise(), result); });
  return result;
}

Expr Expander::positions(const Type &type, int axis) {
  // Those of a whole tile are the same on every trip, so they can be hoisted.
  const Expr whole = wrap(builder.iota(DType::I32, 2, axis, type.shape[axis], type.shape[axis]));
  Type line = whole.type();
  line.valid[axis] = type.valid[axis];
  return line == whole.type() ? whole : stretch(whole, line);
}

Sym Expander::reduceAll(Expr x, Reduction kind) {
  for (int axis : {0, 1})
    if (x.type().shape[axis] != 1)
      x = wrap(builder.reduce(kind, x.value, axis));
  return get(x, 0, 0);
}

Expr Expander::compare(OpKind kind, Expr a, Expr b) {
  const Expr mask = native(kind, {a, b});
  const Expr halves = native(OpKind::Where, {mask, splat(1, DType::F16), splat(0, DType::F16)});
  Value *bytes = builder.cast(halves.value, DType::Bool);
  masks[bytes] = mask.value;
  return wrap(bytes);
}

Expr Expander::select(Expr condition, Expr a, Expr b) {
  const Type type = broadcastOf({condition, a, b});
  if (hasMask(condition) && condition.type().shape == type.shape)
    return native(OpKind::Where, {wrap(masks.lookup(condition.value)), a, b});
  const Expr halves = materialize(convert(condition, DType::F16), type);
  return native(OpKind::Where, {native(OpKind::Ne, {halves, splat(0, DType::F16)}), a, b});
}

Sym Expander::scalar(ScalarOp op, Sym a, Sym b) const {
  return scalarStep(builder, "s", op, a, b, givesFloat(op) ? std::optional(DType::F32) : std::nullopt);
}

Sym Expander::get(Expr tile, Sym row, Sym col) const {
  if (const std::optional<Sym> constant = constantIn(tile.value))
    return *constant;
  if (isSplat(tile) && tile.dtype() == DType::I64)
    return FullOp(tile.value->definer).value();
  const Type &type = tile.type();
  return *builder
              .binder(OpKind::Instr, "element", {tile.value},
                      {attr::instruction(InstrKind::Get), attr::row(rowsOf(type) == 1 ? 0 : row),
                       attr::col(colsOf(type) == 1 ? 0 : col), attr::dtype(type.dtype)})
              ->variable;
}

void Expander::set(Expr variable, Sym row, Sym col, Sym value) const {
  builder.op(OpKind::Instr, {variable.value},
             {attr::instruction(InstrKind::Set), attr::row(row), attr::col(col), attr::value(value)});
}

void Expander::forEachElement(const Type &type, llvm::function_ref<void(Sym, Sym)> body) {
  loop("row", type.valid[0], [&](Sym row) { loop("col", type.valid[1], [&](Sym col) { body(row, col); }); });
}

Expr Expander::mapElements(const Type &type, llvm::ArrayRef<Expr> operands,
                           llvm::function_ref<Sym(llvm::ArrayRef<Sym>)> function) {
  const Expr result = variable(type);
  forEachElement(type, [&](Sym row, Sym col) {
    Syms elements;
    for (const Expr &operand : operands)
      elements.push_back(get(operand, row, col));
    set(result, row, col, function(elements));
  });
  return result;
}

} // namespace ptoc::ascend
