#include "Frontend/Builtins/Exchanger.h"

#include "Frontend/Semantics/Shapes.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {

Value *Exchanger::bufferWith(Value *x) const {
  const Builder builder = emitter.control();
  Value *buffer = builder.alloc(x->type.dtype, x->type.shape);
  builder.write(x, buffer, Syms(x->type.rank(), 0), x->type.shape);
  return buffer;
}

void Exchanger::emit(Value *source, Value *target, const Portions &portions, Sym condition) const {
  llvm::SmallVector<Value *, 3> operands{source, target};
  if (portions.counts)
    operands.insert(operands.begin() + 1, bufferWith(portions.counts));
  emitter.control().op(OpKind::Exchange, operands,
                       {attr::condition(condition), attr::bytes(sizeOf(source->type.dtype)),
                        attr::offset(portions.offset), attr::step(portions.step), attr::count(portions.count),
                        attr::stop(portions.stop), attr::size(product(target->type.shape)),
                        attr::message(description.pattern), attr::args(description.arguments)});
}

Value *Exchanger::exchange(Value *x, Portions portions, llvm::ArrayRef<Sym> shape) const {
  Value *source = bufferWith(x), *target = emitter.control().alloc(x->type.dtype, shape);
  emit(source, target, portions, isNeeded);
  return emitter.control().read(target);
}

Value *Exchanger::stack(Value *x) const {
  const Sym elements = product(x->type.shape);
  Syms shape = x->type.shape;
  shape.insert(shape.begin(), world.size);
  return exchange(x, {.count = elements, .stop = elements}, shape);
}

Value *Exchanger::join(Value *part, Sym first, Sym length, Sym isPartial) const {
  const Builder builder = emitter.control();
  Value *whole = builder.alloc(part->type.dtype, {length});
  builder.write(part, whole, {first}, part->type.shape);
  emit(whole, whole, {.offset = first, .count = part->type.shape[0], .stop = length},
       logicalAnd(isNeeded, isPartial));
  return builder.read(whole);
}

Syms Exchanger::totals(llvm::ArrayRef<Sym> sizes) const {
  const Builder builder = emitter.control();
  Value *own = builder.alloc(DType::I64, {sizes.size()});
  for (const auto [i, size] : llvm::enumerate(sizes))
    builder.write(builder.splat(size, DType::I64, 1), own, {i}, {1});
  Value *sums = builder.reduce(Reduction::Sum, stack(builder.read(own)), 0);
  Syms found;
  for (size_t i = 0; i < sizes.size(); ++i)
    found.push_back(max(emitter.readElement(sums, {0, i}, "total"), 0));
  return found;
}

bool Exchanger::isShared(Sym scalar) const {
  bool shared = true;
  forEachVariable(scalar, [&](Sym variable) { shared &= variable == world.size; });
  return shared;
}

} // namespace ptoc::frontend
