#include "Target/ScalarLowering.h"

#include "Support/Error.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {

void ScalarLowering::enterScope(Sink sink) { scopes.push_back({std::move(sink)}); }

void ScalarLowering::leaveScope() {
  for (const SymNode *node : scopes.back().nodes)
    nodes.erase(node);
  for (const Key &key : scopes.back().instructions)
    instructions.erase(key);
  scopes.pop_back();
}

Reg ScalarLowering::define(Sym variable) {
  registers.push_back({.isFloat = variable.isFloat(), .name = variable.name().str()});
  return remember(variable, {static_cast<Reg>(registers.size() - 1), scopes.size() - 1}).reg;
}

void ScalarLowering::alias(Sym variable, Sym value) { remember(variable, place(value)); }

std::vector<Reg> ScalarLowering::lower(llvm::ArrayRef<Sym> scalars) {
  std::vector<Reg> lowered;
  for (Sym scalar : scalars)
    lowered.push_back(lower(scalar));
  return lowered;
}

ScalarLowering::Placed ScalarLowering::remember(Sym scalar, Placed placed) {
  scopes[placed.depth].nodes.push_back(scalar.identity());
  return nodes[scalar.identity()] = placed;
}

ScalarLowering::Placed ScalarLowering::constant(Sym value) {
  const auto [entry, isNew] =
      constants.try_emplace({value.constantWord(), value.isFloat()}, registers.size());
  if (isNew)
    registers.push_back({value.constantWord(), true, value.isFloat()});
  return {entry->second, 0};
}

ScalarLowering::Placed ScalarLowering::compute(ScalarOp op, Placed a, Placed b) {
  const Placed fresh{static_cast<Reg>(registers.size()), std::max(a.depth, b.depth)};
  const auto [entry, isNew] = instructions.try_emplace({op, a.reg, b.reg}, fresh);
  if (isNew) {
    registers.push_back({.isFloat = givesFloat(op)});
    scopes[fresh.depth].instructions.push_back(entry->first);
    scopes[fresh.depth].sink({op, fresh.reg, a.reg, b.reg});
  }
  return entry->second;
}

ScalarLowering::Placed ScalarLowering::placeSum(Sym sum) {
  struct Part {
    Placed magnitude;
    bool negative;
  };
  const auto magnitudeOf = [](int64_t value) { return value < 0 ? -Sym(value) : Sym(value); };
  llvm::SmallVector<Part> parts;
  for (const auto &[coefficient, atom] : sum.terms()) {
    const Placed factor = place(atom);
    const Sym scale = magnitudeOf(coefficient);
    parts.push_back({scale == 1 ? factor : compute(ScalarOp::Mul, factor, constant(scale)), coefficient < 0});
  }
  if (sum.constantWord() != 0)
    parts.push_back({constant(magnitudeOf(sum.constantWord())), sum.constantWord() < 0});
  // Outer parts first, so that their total is hoisted too.
  llvm::stable_sort(parts, [](const Part &a, const Part &b) {
    return std::pair(a.magnitude.depth, a.negative) < std::pair(b.magnitude.depth, b.negative);
  });
  if (parts[0].negative) {
    const auto positive = llvm::find_if(parts, [](const Part &part) { return !part.negative; });
    if (positive == parts.end())
      parts.insert(parts.begin(), {constant(0), false});
    else
      std::rotate(parts.begin(), positive, positive + 1);
  }
  Placed total = parts[0].magnitude;
  for (const Part &part : llvm::drop_begin(parts))
    total = compute(part.negative ? ScalarOp::Sub : ScalarOp::Add, total, part.magnitude);
  return total;
}

ScalarLowering::Placed ScalarLowering::place(Sym scalar) {
  if (scalar.isConstant())
    return constant(scalar);
  if (scalar.kind() == Sym::Kind::Sum)
    return placeSum(scalar);
  if (scalar.isWrapped()) // Every step wraps.
    return place(scalar.lhs());
  if (const auto known = nodes.find(scalar.identity()); known != nodes.end())
    return known->second;
  if (scalar.kind() == Sym::Kind::Variable)
    compilerBug(scalar.str() + " is used outside its scope");
  const Placed lhs = place(scalar.lhs());
  return remember(scalar, compute(scalar.op(), lhs, isUnary(scalar.op()) ? lhs : place(scalar.rhs())));
}

} // namespace ptoc
