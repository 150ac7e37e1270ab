#pragma once

#include "IR/Sym.h"
#include "Runtime/Module/ScalarCode.h"

#include "llvm/ADT/DenseMap.h"

#include <functional>
#include <map>

namespace ptoc {

/// Turns symbolic scalars into register instructions for a structured program. Each is computed once, in the
/// outermost scope where its variables exist, so a loop or branch must join its parent's statements only
/// after its own body has been lowered.
class ScalarLowering {
public:
  /// Appends an instruction to the statements of one scope.
  using Sink = std::function<void(const ScalarInstr &)>;

  explicit ScalarLowering(RegisterFile &registers) : registers(registers) {}

  /// Opens the outermost scope, or the body of a loop or branch.
  void enterScope(Sink sink);
  void leaveScope();

  /// A register for a variable of the innermost scope, which the caller's program sets.
  Reg define(Sym variable);
  /// Makes `variable` another name for `value`, as `let` does.
  void alias(Sym variable, Sym value);
  Reg lower(Sym scalar) { return place(scalar).reg; }
  std::vector<Reg> lower(llvm::ArrayRef<Sym> scalars);

private:
  struct Placed {
    Reg reg;
    size_t depth;
  };
  using Key = std::tuple<ScalarOp, Reg, Reg>;
  struct Scope {
    Sink sink;
    std::vector<const SymNode *> nodes;
    std::vector<Key> instructions;
  };

  Placed place(Sym scalar);
  Placed placeSum(Sym sum);
  Placed constant(Sym value);
  Placed compute(ScalarOp op, Placed a, Placed b);
  Placed remember(Sym scalar, Placed placed);

  RegisterFile &registers;
  std::vector<Scope> scopes;
  llvm::DenseMap<const SymNode *, Placed> nodes;
  std::map<Key, Placed> instructions;
  std::map<std::pair<int64_t, bool>, Reg> constants;
};

} // namespace ptoc
