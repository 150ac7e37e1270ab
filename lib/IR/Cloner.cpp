#include "IR/Cloner.h"

namespace ptoc {

Sym Cloner::operator()(Sym scalar) const {
  if (variables.empty())
    return scalar;
  return substitute(scalar, [&](Sym atom) -> std::optional<Sym> {
    const auto found = variables.find(atom.identity());
    return found == variables.end() ? std::nullopt : std::optional(found->second);
  });
}

Op *Cloner::clone(const Builder &builder, const Op &op) {
  Op *copy = builder.like(op).op(op.kind, op.operands, op.attrs);
  copy->cubeHint = op.cubeHint;
  for (Value *&operand : copy->operands)
    operand = (*this)(operand);
  if (op.result)
    map(op.result, copy->result = builder.function().newValue(op.result->type, copy));
  forEachSym(*copy, [&](Sym &scalar) { scalar = (*this)(scalar); });
  if (op.variable) {
    copy->variable =
        builder.function().newVariable(op.variable->name().split('.').first, factsBoundBy(*copy));
    map(*op.variable, *copy->variable);
  }
  for (size_t i = 0; i < op.regions.size(); ++i)
    clone(builder.into(copy->regions[i]), op.regions[i]);
  return copy;
}

void Cloner::clone(const Builder &builder, const Region &region) {
  for (const Op *op : region)
    clone(builder, *op);
}

} // namespace ptoc
