// An input and an output can be one tensor if each element is read before it is written:
//
//   for t in loop(0, T, 64) { y[t:t + 64] = f(x[t:t + 64]) }     can: earlier trips wrote only earlier rows
//   y[:] = x * 2; z[:] = x + 1                                   cannot: the second read comes too late
#include "Compiler/Layouts/InPlace.h"

#include "IR/OpViews.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// A box of a buffer, at a place in the program.
struct Use {
  const Op *op;
  size_t time;
  std::vector<const Op *> loops; ///< Outermost first.
  Syms begin, end;
};

class UseFinder {
public:
  UseFinder(const Function &kernel, const Value *input, const Value *output) : input(input), output(output) {
    visit(kernel.body);
  }

  std::vector<Use> reads, writes;

private:
  void visit(const Region &region) {
    for (const Op *op : region) {
      ++time;
      for (const Value *operand : op->operands) {
        const Op *source = operand->definer;
        // A view counts from its own place, where its variables exist. That is no earlier than its snapshot.
        if (source && source->kind == OpKind::Read && source->operands[0] == input)
          reads.push_back(op->kind == OpKind::View ? window(*op, op->result->type.valid) : whole(*source));
        else if (operand == input && op->kind != OpKind::Read)
          reads.push_back(whole(*op));
        else if (operand == output && op->kind != OpKind::Read)
          writes.push_back(op->kind == OpKind::Write ? window(*op, ExtentOp(*op).extent()) : whole(*op));
      }
      if (op->kind == OpKind::Read && op->operands[0] == input)
        snapshots.try_emplace(op, whole(*op));
      if (op->kind == OpKind::For)
        loops.push_back(op);
      for (const Region &nested : op->regions)
        visit(nested);
      if (op->kind == OpKind::For)
        loops.pop_back();
    }
  }

  Use whole(const Op &op) const {
    if (const auto found = snapshots.find(&op); found != snapshots.end())
      return found->second;
    return {&op, time, loops, Syms(input->type.rank(), 0), input->type.shape};
  }

  Use window(const Op &op, llvm::ArrayRef<Sym> counts) const {
    Use use{&op, time, loops, Syms(WindowOp(op).offsets())};
    for (const auto [offset, count, step] : llvm::zip(use.begin, counts, stepsOf(op)))
      use.end.push_back(offset + (count - 1) * step + 1);
    return use;
  }

  const Value *input, *output;
  size_t time = 0;
  std::vector<const Op *> loops;
  llvm::DenseMap<const Op *, Use> snapshots;
};

/// Whether, on some axis, the boxes are apart once `rewrite` has been applied to the written one's bounds.
bool areApart(const Use &read, const Use &write, llvm::function_ref<std::optional<Sym>(Sym)> rewrite) {
  for (size_t axis = 0; axis < read.begin.size(); ++axis) {
    if (const std::optional<Sym> end = rewrite(write.end[axis]);
        end && provablyLessOrEqual(*end, read.begin[axis]))
      return true;
    if (const std::optional<Sym> begin = rewrite(write.begin[axis]);
        begin && provablyLessOrEqual(read.end[axis], *begin))
      return true;
  }
  return false;
}

class Prover {
public:
  explicit Prover(Program &program) : names(program.newFunction("proof")) {}

  /// For the writes of all trips of `loop` before the read's own.
  bool isApartFromEarlierTrips(const Use &read, const Use &write, const Op &loop) {
    const Trips &trips = tripsOf(loop);
    return areApart(read, write, [&](Sym bound) -> std::optional<Sym> {
      bool differsByTrip = false;
      forEachVariable(bound,
                      [&](Sym variable) { differsByTrip |= trips.locals.contains(variable.identity()); });
      if (differsByTrip)
        return std::nullopt;
      return substitute(bound, [&](Sym atom) {
        return atom == *loop.variable ? std::optional(atom - ForOp(loop).step() - trips.further)
                                      : std::nullopt;
      });
    });
  }

private:
  struct Trips {
    Sym further; ///< Stands for any distance that is not negative.
    llvm::DenseSet<const SymNode *> locals;
  };

  const Trips &tripsOf(const Op &loop) {
    const auto [entry, isNew] = known.try_emplace(&loop);
    if (isNew) {
      entry->second.further = names->newVariable("further", {.range = {.low = 0}});
      walk(loop.body(), [&](const Op &op) {
        if (op.variable)
          entry->second.locals.insert(op.variable->identity());
      });
    }
    return entry->second;
  }

  std::unique_ptr<Function> names;
  llvm::DenseMap<const Op *, Trips> known;
};

} // namespace

std::optional<ReadAfterWrite> findReadAfterWrite(Program &program, const Function &kernel, const Value *input,
                                                 const Value *output) {
  constexpr size_t MostPairs = 100'000; // Beyond this, an unrolled kernel is not worth the proof.
  const UseFinder uses(kernel, input, output);
  Prover prover(program);
  size_t pairs = 0;
  for (const Use &write : uses.writes) {
    for (const Use &read : uses.reads) {
      bool isSafe = ++pairs <= MostPairs &&
                    (read.time <= write.time || areApart(read, write, [](Sym bound) { return bound; }));
      for (const auto [own, other] : llvm::zip(read.loops, write.loops))
        isSafe = isSafe && (own != other || prover.isApartFromEarlierTrips(read, write, *own));
      if (!isSafe)
        return ReadAfterWrite{read.op, write.op};
    }
  }
  return std::nullopt;
}

void readInPlace(Function &kernel, const Value *input, Value *output) {
  walk(kernel.body, [&](Op &op) {
    for (Value *&operand : op.operands)
      if (operand == input)
        operand = output;
  });
  llvm::find_if(kernel.parameters, [&](const Parameter &each) { return each.buffer == output; })->kind =
      Parameter::Kind::InOut;
}

} // namespace ptoc
