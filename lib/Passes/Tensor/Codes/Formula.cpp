#include "Passes/Tensor/Codes/Formula.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::codes {

Formula Formula::of(OpKind kind, std::initializer_list<Formula> operands) {
  const Formula &model = *llvm::find_if(llvm::reverse(operands), [](const Formula &x) { return x.value; });
  const Builder &builder = *model.builder;
  const Type &type = model.value->type;
  llvm::SmallVector<Value *, 3> values;
  for (const Formula &x : operands)
    values.push_back(x.value ? x.value : builder.splat(x.constant, type.dtype, type.rank()));
  return {builder, builder.elementwise(kind, values)};
}

Formula Formula::reinterpreted() const {
  const DType other = value->type.dtype == DType::F32 ? DType::I32 : DType::F32;
  return {*builder, builder->value(OpKind::Reinterpret, {value}, value->type.withDType(other))};
}

} // namespace ptoc::codes
