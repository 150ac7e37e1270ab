#include "Tools/Graphs/Dump/Workspace.h"

#include "Tools/Graphs/Dump/Describe.h"

namespace ptoc::dump {
namespace {

/// Stands in for whatever only a launch can tell, so that dynamic sizes can be drawn to scale.
constexpr int64_t SampleValue = 256;

int64_t sampleOf(Sym variable) {
  return variable.isFloat() ? 0
                            : std::min(std::max(SampleValue, variable.range().low), variable.range().high);
}

} // namespace

Temporaries::Temporaries(const ptoc::Function &kernel) {
  for (const Parameter &parameter : kernel.parameters)
    if (!parameter.buffer)
      samples[parameter.scalar.identity()] = sampleOf(parameter.scalar);
  scan(kernel.body, false);
}

void Temporaries::bind(const Op &op) {
  const Attr *definition = op.find(op.kind == OpKind::For ? attr::start : attr::value);
  samples[op.variable->identity()] =
      definition && op.kind != OpKind::Instr
          ? evaluate(definition->scalars[0],
                     [&](Sym variable) { return samples.lookup(variable.identity()); })
          : sampleOf(*op.variable);
}

Size Temporaries::sizeOf(const Value &buffer) const {
  const Sym bytes = buffer.type.bytes();
  const int64_t sample = evaluate(bytes, [&](Sym variable) { return samples.lookup(variable.identity()); });
  return {scalarOf(bytes), std::max<int64_t>(sample, 0)};
}

void Temporaries::scan(const Region &region, bool isInLoop) {
  llvm::DenseMap<const Value *, Id> own; // `None` until the first use.
  for (Op *op : region) {
    const int64_t firstCall = calls;
    if (op->variable)
      bind(*op);
    if (op->kind == OpKind::Alloc)
      own[op->result] = None;
    else if (op->kind == OpKind::Call)
      ++calls;
    else
      for (const Region &nested : op->regions)
        scan(nested, isInLoop || op->kind == OpKind::For);
    if (op->kind == OpKind::Free)
      continue;
    // What an outer region holds lasts through all of a loop that uses it.
    walk({op}, [&](const Op &user) {
      for (const auto &[operand, buffer] : llvm::enumerate(user.operands)) {
        const auto found = own.find(buffer);
        if (found == own.end())
          continue;
        if (found->second == None) {
          found->second = std::ssize(temporaries);
          const Attr *name = buffer->definer->find(attr::name);
          temporaries.push_back({name ? name->text : "",
                                 std::string(nameOf(buffer->type.dtype)),
                                 scalarsOf(buffer->type.shape),
                                 sizeOf(*buffer),
                                 None,
                                 {firstCall, firstCall},
                                 isInLoop,
                                 originOf(buffer->definer->location)});
          firstUses.push_back({&user, operand});
        }
        Interval &span = temporaries[found->second].calls;
        span[1] = std::max(span[1], calls - 1);
      }
    });
  }
}

Workspace Temporaries::describe() const {
  Workspace workspace{SampleValue, temporaries};
  llvm::DenseMap<const Value *, Id> homes;
  for (auto [temporary, use] : llvm::zip(workspace.temporaries, firstUses)) {
    const Value *home = use.op->operands[use.operand];
    const auto [entry, isNew] = homes.try_emplace(home, homes.size());
    if (isNew)
      workspace.homes.push_back(sizeOf(*home));
    temporary.home = entry->second;
  }
  return workspace;
}

} // namespace ptoc::dump
