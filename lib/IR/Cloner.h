#pragma once

#include "IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {

/// Copies operations, giving each a new result and variable and making later copies use those.
/// Values and variables that were never mapped stay as they are.
class Cloner {
public:
  void map(const Value *from, Value *to) { values[from] = to; }
  void map(Sym variable, Sym to) { variables[variable.identity()] = to; }
  Value *operator()(Value *value) const { return values.lookup(value) ? values.lookup(value) : value; }
  Sym operator()(Sym scalar) const;

  /// The copy keeps its own location, label and hint.
  Op *clone(const Builder &builder, const Op &op);
  void clone(const Builder &builder, const Region &region);

private:
  llvm::DenseMap<const Value *, Value *> values;
  llvm::DenseMap<const SymNode *, Sym> variables;
};

} // namespace ptoc
