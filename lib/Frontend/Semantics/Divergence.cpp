#include "Frontend/Semantics/Divergence.h"

#include "IR/OpViews.h"
#include "IR/World.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace ptoc::frontend {
namespace {

class DivergenceFinder {
public:
  DivergenceFinder(Sym rank, Reporter &reporter) : reporter(reporter), differing{rank.identity()} {}

  /// `fork` is the outermost loop or branch around the region at which the ranks part, if any.
  void review(const Region &region, const Op *fork) {
    for (Op *op : region) {
      if (op->kind == OpKind::Exchange)
        number(*op);
      if (op->kind == OpKind::Exchange && fork)
        report(*op, *fork);
      if (op->kind == OpKind::Let && differs(LetOp(op).value()))
        differing.insert(op->variable->identity());
      const Op *inner = !fork && parts(*op) ? op : fork;
      for (const Region &nested : op->regions)
        review(nested, inner);
    }
  }

private:
  /// With each loop's index counted from its start, so that `loop(rank(), rank() + 4)` parts no ranks.
  Sym fromStarts(Sym scalar) const {
    return substitute(scalar, [&](Sym atom) -> std::optional<Sym> {
      if (atom.isApply(ScalarOp::Less) || atom.isApply(ScalarOp::Equal))
        return apply(atom.op(), fromStarts(atom.lhs()) - fromStarts(atom.rhs()), 0);
      return atom.isWrapped() ? fromStarts(atom.lhs()) : indices.lookup(atom.identity());
    });
  }

  bool differs(Sym scalar) const {
    bool found = false;
    forEachVariable(fromStarts(scalar),
                    [&](Sym variable) { found |= differing.contains(variable.identity()); });
    return found;
  }

  bool parts(const Op &op) {
    if (op.kind != OpKind::For)
      return op.kind == OpKind::If && differs(IfOp(op).condition());
    const ForOp loop(op);
    if (differs(loop.start()))
      indices[op.variable->identity()] = fromStarts(loop.start()) + *op.variable;
    return differs(loop.stop() - loop.start()) || differs(loop.step());
  }

  void number(Op &exchange) {
    Syms arguments(ExchangeOp(exchange).args());
    arguments.push_back(exchanges++);
    exchange.set(attr::args(arguments));
  }

  void report(const Op &exchange, const Op &fork) {
    const std::string name = ExchangeOp(exchange).message().split(' ').first.str();
    const bool isLoop = fork.kind == OpKind::For;
    Diagnostic diagnostic = diagnose(
        exchange.location, ErrorCode::Divergence,
        "every rank must come to this '" + name + "', but it is " +
            (isLoop ? "in a loop whose trips depend" : "under a branch that depends") + " on rank()");
    diagnostic.notes.push_back({pointOf(fork.location), "the ranks part here"});
    diagnostic.fix = isLoop ? "give the loop the same trips on every rank; a rank may send an empty tensor"
                            : "call it on every rank, and branch on what is done with the result";
    if (reported.insert(exchange.location).second)
      reporter.report(std::move(diagnostic));
  }

  Reporter &reporter;
  llvm::DenseSet<const SymNode *> differing;
  llvm::DenseMap<const SymNode *, std::optional<Sym>> indices;
  llvm::DenseSet<const Location *> reported;
  int64_t exchanges = 0;
};

} // namespace

void reviewCollectives(const Function &kernel, Reporter &reporter) {
  if (const std::optional<World> world = findWorld(kernel))
    DivergenceFinder(world->rank, reporter).review(kernel.body, nullptr);
}

} // namespace ptoc::frontend
