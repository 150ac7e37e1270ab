#pragma once

#include "IR/OpViews.h"
#include "Interpreter/GlobalMemory.h"
#include "Interpreter/Interpreter.h"
#include "Interpreter/Lifetimes.h"
#include "Interpreter/Operations.h"
#include "Interpreter/StrictValid.h"

#include <map>

namespace ptoc::reference {

/// What a kernel and the blocks that it calls share.
struct Launch {
  const ReferenceSettings &settings;
  PrintWriter printer{settings.print};
  std::optional<StrictValid> strictValid = {};
  std::map<const Function *, LastUses> lastUses = {};
  GlobalMemory memory = {};
  bool isErrorLocated = false; ///< By the innermost operation that it passed.
};

/// One kernel or block that is being run. A copy goes on alone, on the same buffers.
class Activation {
public:
  Activation(Launch &launch, const Function &function);

  void setBuffer(const Value *parameter, Tensor buffer) { values[parameter->id] = std::move(buffer); }
  void bind(Sym variable, int64_t word) { variables[variable.identity()] = word; }
  int64_t scalar(Sym sym) const;
  Layout layoutOf(const Type &type) const;

  void run(const Region &region);
  /// An error gets the location of `op`.
  void run(const Op &op);

private:
  // Interpreter.cpp: control flow, and operations on whole tensors.
  void execute(const Op &op);
  void releaseAfter(const Op &op);
  void loop(const Op &op);
  void check(const Op &op) const;
  void print(const Op &op);
  void exchange(const Op &op);
  void print(const Tensor &x);
  int64_t element(const Op &op) const;
  void define(const Op &op);
  Tensor allocate(const Layout &layout, bool isZeroed) const;
  Tensor compute(const Op &op, llvm::ArrayRef<const Tensor *> operands, const Layout &result) const;
  Tensor constant(Sym value, const Layout &result) const;
  void write(const Op &op);
  void writeIndexed(const Op &op);
  const Tensor &detachedBuffer(const Op &op);
  Indexing indexingOf(const Op &op) const;

  // Lowered.cpp: the operations that come after the Tensor Graph.
  void executeLowered(const Op &op);
  void runNest(const Op &nest);
  void computeInNest(const Op &nest, const Value *value, llvm::DenseSet<const Value *> &pending);
  void runGrid(const Op &grid);
  void call(const Op &op);
  Activation enter(const Function &block, const Op &call, llvm::ArrayRef<int64_t> scalars) const;
  void beginTask(const Region &touches) const;
  StridedAccess accessOf(const Op &op, size_t buffer, DType dtype, const Extents &extent) const;
  /// `offsetOf` tells where in its buffer each place of the load is.
  Tensor loadRemapped(const Op &op, llvm::function_ref<int64_t(int64_t)> offsetOf) const;
  Tensor loadPaged(const Op &op) const;
  Tensor loadNz(const Op &op) const;
  void multiplyInto(const Op &op);
  void sort(const Op &op);

  Tensor &operand(const Op &op, size_t position) { return values[op.operands[position]->id]; }
  const Tensor &operand(const Op &op, size_t position) const { return values[op.operands[position]->id]; }
  Extents scalars(llvm::ArrayRef<Sym> syms) const;

  Launch &launch;
  const LastUses &lastUses;
  std::vector<Tensor> values; ///< By id.
  llvm::DenseMap<const SymNode *, int64_t> variables;
};

} // namespace ptoc::reference
