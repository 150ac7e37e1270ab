#include "Compiler/Signatures.h"

#include "IR/Prints.h"
#include "Target/BuildModule.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Finds the tensors whose values can reach an index, a shape, a bound, a branch or a check.
/// In `y[:] = table[ids] * scale`, `ids` steers, and `table` and `scale` do not.
class Steering {
public:
  explicit Steering(const Function &kernel) {
    std::vector<Op *> ops;
    walk(kernel.body, [&](Op &op) { ops.push_back(&op); });
    // One sweep backwards follows every chain, except those that a loop carries round.
    for (size_t before = SIZE_MAX; before != values.size() + variables.size();) {
      before = values.size() + variables.size();
      for (Op *op : llvm::reverse(ops))
        trace(*op);
    }
  }

  bool includes(const Value *value) const { return values.contains(value); }

private:
  void mark(Sym scalar) {
    forEachVariable(scalar, [this](Sym variable) { variables.insert(variable.identity()); });
  }

  bool producesSteering(const Op &op) const {
    return (op.result && includes(op.result)) ||
           (op.variable && variables.contains(op.variable->identity())) ||
           (op.has(trait::Writes) && includes(op.operands.back()));
  }

  void trace(Op &op) {
    using enum OpKind;
    const bool matters = producesSteering(op);
    // The scalars of these only become values. Those of all other operations steer.
    if (matters || !llvm::is_contained({Full, Iota, Let, Print}, op.kind)) {
      forEachSym(op, [this](Sym scalar) { mark(scalar); });
    } else if (op.result) {
      for (Sym size : llvm::concat<Sym>(op.result->type.shape, op.result->type.valid))
        mark(size);
    }
    if (op.kind == Gather || op.kind == Scatter)
      values.insert(op.operands[1]);
    // The positions of the largest or the sorted elements are in range whatever the elements are.
    if (matters && op.kind != ArgReduce && op.kind != Argsort)
      values.insert(op.operands.begin(), op.operands.end());
  }

  llvm::DenseSet<const Value *> values;
  llvm::DenseSet<const void *> variables;
};

Signature signatureOf(const Function &kernel) {
  Signature signature = buildSignature(kernel);
  std::optional<Steering> steering;
  auto info = signature.parameters.begin();
  for (const Parameter &parameter : kernel.parameters) {
    if (parameter.kind == Parameter::Kind::Size)
      continue;
    if (parameter.buffer && parameter.kind != Parameter::Kind::Out && isInteger(info->dtype)) {
      if (!steering)
        steering.emplace(kernel);
      info->steers = steering->includes(parameter.buffer);
    }
    ++info;
  }
  return signature;
}

} // namespace

std::vector<Signature> signaturesOf(const Program &program) {
  std::vector<Signature> all;
  for (const Function *kernel : launchableKernels(program))
    all.push_back(signatureOf(*kernel));
  for (Signature &signature : all)
    for (const Signature &version : all)
      markOptional(signature, version);
  return all;
}

} // namespace ptoc
