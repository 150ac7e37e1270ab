#include "IR/Builder.h"

namespace ptoc {

Type broadcastType(llvm::ArrayRef<Value *> operands) {
  Type result = operands.back()->type;
  result.memory = Memory::None;
  for (int axis = 0; axis < result.rank(); ++axis) {
    std::optional<Sym> size, valid;
    Sym stretchedIsValid = 1;
    for (const Value *operand : operands) {
      const Sym ownSize = operand->type.shape[axis], ownValid = operand->type.valid[axis];
      if (ownSize == 1) {
        stretchedIsValid = min(stretchedIsValid, ownValid);
        continue;
      }
      if (!size || ownSize.isConstant())
        size = ownSize;
      valid = valid ? min(*valid, ownValid) : ownValid;
    }
    result.shape[axis] = size.value_or(1);
    result.valid[axis] = valid.value_or(1) * stretchedIsValid;
  }
  return result;
}

Builder Builder::into(Region &other) const {
  Builder copy = *this;
  copy.region = &other;
  return copy;
}

Builder Builder::like(const Op &op) const {
  Builder copy = *this;
  copy.location = op.location;
  copy.label = op.label;
  copy.hint = op.hint;
  return copy;
}

Op *Builder::op(OpKind kind, Values operands, Attrs attrs) const {
  Op *made = fn->newOp(kind);
  made->operands.assign(operands.begin(), operands.end());
  made->attrs = std::move(attrs);
  made->location = location;
  made->label = label;
  made->hint = hint;
  region->push_back(made);
  return made;
}

Value *Builder::value(OpKind kind, Values operands, Type type, Attrs attrs) const {
  Op *made = op(kind, operands, std::move(attrs));
  return made->result = fn->newValue(std::move(type), made);
}

Op *Builder::binder(OpKind kind, llvm::StringRef stem, Values operands, Attrs attrs) const {
  Op *made = op(kind, operands, std::move(attrs));
  made->variable = fn->newVariable(stem, factsBoundBy(*made));
  return made;
}

Op *Builder::loop(llvm::StringRef index, Sym start, Sym stop, Sym step) const {
  return binder(OpKind::For, index, {}, {attr::start(start), attr::stop(stop), attr::step(step)});
}

Op *Builder::branch(Sym condition) const { return op(OpKind::If, {}, {attr::condition(condition)}); }

void Builder::check(Sym condition, ErrorCode code, llvm::StringRef message, llvm::ArrayRef<Sym> args) const {
  if (condition != 1)
    op(OpKind::Check, {},
       {attr::condition(condition), attr::code(codeOf(code)), attr::message(message), attr::args(args)});
}

Value *Builder::alloc(DType dtype, llvm::ArrayRef<Sym> shape) const {
  return value(OpKind::Alloc, {}, Type::whole(dtype, shape, Memory::GM));
}

Value *Builder::read(Value *buffer) const {
  return value(OpKind::Read, {buffer}, Type::whole(buffer->type.dtype, buffer->type.shape));
}

void Builder::write(Value *x, Value *buffer, llvm::ArrayRef<Sym> offset, llvm::ArrayRef<Sym> extent) const {
  op(OpKind::Write, {x, buffer}, {attr::offsets(offset), attr::extent(extent)});
}

Value *Builder::full(Sym value, Type type) const {
  const Sym fill = isFloat(type.dtype) ? toFloat(value) : value;
  return this->value(OpKind::Full, {}, std::move(type), {attr::value(fill)});
}

Value *Builder::splat(Sym value, DType dtype, int rank) const {
  return full(value, Type::whole(dtype, Syms(rank, 1)));
}

Value *Builder::iota(DType dtype, int rank, int axis, Sym size, Sym valid) const {
  Type type = Type::whole(dtype, Syms(rank, 1));
  type.shape[axis] = size;
  type.valid[axis] = valid;
  return value(OpKind::Iota, {}, std::move(type), {attr::axis(axis), attr::start(0)});
}

Value *Builder::elementwise(OpKind kind, Values operands) const {
  Type type = broadcastType(operands);
  if (infoOf(kind).has(trait::Compares))
    type.dtype = DType::Bool;
  return value(kind, operands, std::move(type));
}

Value *Builder::cast(Value *x, DType dtype, std::optional<Rounding> mode, bool saturate) const {
  if (x->type.dtype == dtype)
    return x;
  if (!mode)
    mode = isFloat(dtype) ? nearestIn(dtype) : Rounding::TowardZero;
  Value *result = value(OpKind::Cast, {x}, x->type.withDType(dtype), {attr::rounding(*mode)});
  if (saturate)
    result->definer->set(attr::saturate(true));
  return result;
}

Value *Builder::reduce(Reduction kind, Value *x, int axis) const {
  Type type = x->type;
  type.shape[axis] = type.valid[axis] = 1;
  return value(OpKind::Reduce, {x}, std::move(type), {attr::reduction(kind), attr::axis(axis)});
}

Value *Builder::permute(Value *x, llvm::ArrayRef<int> order) const {
  Type type{x->type.dtype};
  for (int axis : order) {
    type.shape.push_back(x->type.shape[axis]);
    type.valid.push_back(x->type.valid[axis]);
  }
  return value(OpKind::Permute, {x}, std::move(type), {attr::order(Syms(order.begin(), order.end()))});
}

Value *Builder::corner(Value *x, const Type &type) const {
  return x->type == type ? x : value(OpKind::View, {x}, type, {attr::offsets(Syms(type.rank(), 0))});
}

Value *Builder::unsqueeze(Value *x, int axis) const {
  Type type = x->type;
  type.shape.insert(type.shape.begin() + axis, 1);
  type.valid.insert(type.valid.begin() + axis, 1);
  return value(OpKind::Reshape, {x}, std::move(type));
}

} // namespace ptoc
