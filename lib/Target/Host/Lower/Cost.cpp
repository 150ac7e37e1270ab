#include "Target/Host/Lower/Cost.h"

#include "IR/OpViews.h"
#include "Target/Host/Lower/Sweeps.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc::host {
namespace {

/// Stands for a count that depends on a tensor's contents and has no smaller bound.
constexpr int64_t UnknownCount = 1024;
constexpr int64_t CyclesPerCall = 200, CyclesPerSortedKey = 16;

class Estimator {
public:
  Estimator(const Function &block, const CpuLevel &cpu) : lanes(cpu.lanes) {
    for (const Parameter &parameter : block.parameters)
      if (!parameter.buffer)
        known[parameter.scalar.identity()] = parameter.scalar;
    known[block.firstTrip().identity()] = 0;
    known[block.endOfTrips().identity()] = 1;
  }

  Sym cost(const Region &region) {
    Sym total = 0;
    for (const Op *op : region)
      total = total + cost(*op);
    return total;
  }

private:
  Sym cost(const Op &op) {
    if (op.kind == OpKind::If)
      return max(cost(op.regions[0]), cost(op.regions[1]));
    if (op.kind == OpKind::For || op.kind == OpKind::Let)
      if (const std::optional<Sym> first =
              resolve(op.kind == OpKind::For ? ForOp(op).start() : LetOp(op).value()))
        known[op.variable->identity()] = *first;
    if (op.kind == OpKind::For)
      return count(ceilDiv(ForOp(op).stop() - ForOp(op).start(), ForOp(op).step())) * cost(op.body());
    if (op.kind == OpKind::MatmulInto) {
      const Domain left = domainOf(op.operands[0]->type), right = domainOf(op.operands[1]->type);
      return CyclesPerCall + (count(left.extent[0]) + 4) * count(left.extent[1]) * vectors(right.extent[1]);
    }
    if (op.kind == OpKind::Instr) // Its second operand has the codes of each column, four or more to a lane.
      return CyclesPerCall + count(op.result->type.valid[0]) * count(op.result->type.valid[1]) *
                                 vectors(op.operands[1]->type.valid[1]);
    if (op.kind == OpKind::Sort)
      return count(SortOp(op).lines()) *
             (CyclesPerCall + count(SortOp(op).length()) + CyclesPerSortedKey * count(SortOp(op).count()));
    if (op.variable || op.kind == OpKind::Alloc || op.kind == OpKind::Variable || op.kind == OpKind::Full)
      return 0;
    const Domain domain = domainOf(op);
    return cyclesPerVector(&op) * count(domain.rows()) * vectors(domain.cols());
  }

  std::optional<Sym> resolve(Sym scalar) const {
    bool isKnown = true;
    forEachVariable(scalar, [&](Sym variable) { isKnown &= known.contains(variable.identity()); });
    if (!isKnown)
      return std::nullopt;
    return substitute(scalar, [&](Sym atom) {
      return atom.kind() == Sym::Kind::Variable ? std::optional(known.at(atom.identity())) : std::nullopt;
    });
  }

  Sym count(Sym scalar) const {
    return max(resolve(scalar).value_or(std::min(scalar.range().high, UnknownCount)), 1);
  }
  Sym vectors(Sym elements) const { return ceilDiv(count(elements), lanes); }

  int64_t lanes;
  llvm::DenseMap<const SymNode *, Sym> known;
};

} // namespace

int64_t cyclesPerVector(llvm::ArrayRef<const Op *> ops) {
  int64_t cycles = 0;
  for (const Op *op : ops)
    cycles += op->has(trait::Indexed) ? 16 : op->has(trait::Expensive) ? 6 : op->has(trait::Strided) ? 2 : 1;
  return cycles;
}

Sym tripCost(const Function &block, const CpuLevel &cpu) { return Estimator(block, cpu).cost(block.body); }

} // namespace ptoc::host
