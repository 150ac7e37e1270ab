#include "IR/Cloner.h"
#include "Passes/Access.h"
#include "Passes/Nest.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

namespace ptoc {
namespace {

// In elements of vector work. A nest above the first size is worth sharing among cores; below the second,
// it costs less than its own dispatch.
constexpr int64_t LargestUnsharedNest = 1 << 18, LargestTrivialNest = 1 << 12;
constexpr int64_t MultiplyAddsPerElement = 32;
constexpr int64_t PlentyOfTrips = 16;
constexpr int64_t MostPrivateBytes = 4 << 20;

/// The work in the largest nest of `loop`; none if the loop holds no nest, or cannot be in a task.
std::optional<int64_t> largestNestIn(const Op &loop) {
  std::optional<int64_t> largest;
  int64_t roomLeft = MostPrivateBytes;
  walk(loop.body(), [&](const Op &op) {
    if (op.kind == OpKind::EndBatch || op.kind == OpKind::Grid)
      roomLeft = -1;
    if (op.kind == OpKind::Alloc)
      roomLeft -=
          std::min(mostElements(op.result->type.shape), MostPrivateBytes + 1) * sizeOf(op.result->type.dtype);
    if (op.kind != OpKind::Nest)
      return;
    int64_t work = mostElements(op.list("extent"));
    if (const Op *matmul = matmulOf(op))
      work = mostElements({work, matmul->operands[0]->type.valid.back()}) / MultiplyAddsPerElement;
    largest = std::max(largest.value_or(0), work);
  });
  return roomLeft < 0 ? std::nullopt : largest;
}

void eraseAll(Region &region, std::initializer_list<OpKind> kinds) {
  walkRegions(region, [&](Region &ops) {
    llvm::erase_if(ops, [&](const Op *op) { return llvm::is_contained(kinds, op->kind); });
  });
}

/// The loop with only its checks, to run ahead in the control program; none if they need its results.
std::optional<Region> checksOf(Function &kernel, Op &loop) {
  Region checks;
  Cloner().clone(Builder(kernel, checks), loop);
  eraseAll(checks, {OpKind::Nest});
  eraseDeadCode(kernel, checks);
  const BufferUses uses(loop);
  bool needsResults = false;
  walk(checks, [&](const Op &op) {
    needsResults |=
        op.kind == OpKind::Alloc || (op.kind == OpKind::LoadScalar && uses.written.contains(op.operands[0]));
  });
  return needsResults ? std::nullopt : std::optional(checks);
}

/// `loop`, and the independent loops that are all that it holds beside scalars: one grid spans them.
std::vector<Op *> gridLoopsOf(Op &loop) {
  const Definitions inside(loop);
  std::vector<Op *> loops;
  for (Op *next = &loop;
       next->kind == OpKind::For && next->flag("independent") && !inside.affects(tripCount(*next));) {
    loops.push_back(next);
    Region work;
    llvm::copy_if(next->body(), std::back_inserter(work), [](const Op *op) {
      return op->kind != OpKind::Let && op->kind != OpKind::LoadScalar && op->kind != OpKind::Check;
    });
    if (work.size() != 1)
      break;
    next = work[0];
    // A scalar read before the inner loop must not see what that loop writes.
    const BufferUses innerUses(*next);
    if (llvm::any_of(loops.back()->body(), [&](const Op *op) {
          return op->kind == OpKind::LoadScalar && innerUses.written.contains(op->operands[0]);
        }))
      break;
  }
  return loops;
}

void buildTaskFootprints(const Builder &builder, Op &loop) {
  const Definitions inside(loop);
  const BufferUses uses(loop);
  for (Value *buffer : uses.all)
    if (!inside.contains(buffer))
      builder.op(OpKind::Touch, {buffer}, {{"write", uses.written.contains(buffer)}});
}

/// Copies `region`, entering each of `loops` for the one trip at its `position`.
void cloneTrip(const Builder &builder, Cloner &cloner, const Region &region, llvm::ArrayRef<Op *> loops,
               llvm::ArrayRef<Sym> position) {
  for (const Op *op : region) {
    if (loops.empty() || op != loops[0]) {
      cloner.clone(builder, *op);
      continue;
    }
    cloner.map(*op->variable, cloner(op->sym("start")) + position[0] * cloner(op->sym("step")));
    cloneTrip(builder, cloner, op->body(), loops.drop_front(), position.drop_front());
  }
}

bool tryToAbsorb(const Builder &builder, Op &loop, const TargetModel &target) {
  const std::optional<int64_t> work = largestNestIn(loop);
  if (!work)
    return false;
  const std::vector<Op *> loops = gridLoopsOf(loop);
  Syms counts;
  for (const Op *nested : loops)
    counts.push_back(max(tripCount(*nested), 0));
  const Sym trips = product(counts);
  if (*work > (loops.empty() ? LargestTrivialNest : LargestUnsharedNest) && trips.range().low < PlentyOfTrips)
    return false;
  const std::optional<Region> checks = checksOf(builder.function(), loop);
  if (!checks)
    return false;
  Cloner().clone(builder, *checks);
  eraseAll(loop.body(), {OpKind::Check});

  Op *grid = builder.binder(OpKind::Grid, "trip", {}, {{"count", trips}, {"core", target.coreFor(false)}});
  Cloner cloner;
  cloneTrip(builder.into(grid->body()), cloner, {&loop}, loops, delinearize(*grid->variable, counts));
  walk(grid->body(), [](Op &op) {
    if (op.kind == OpKind::Alloc && !op.result->type.bytes().isConstant()) {
      Type &type = op.result->type;
      type = Type::whole(type.dtype, {Sym(mostElements(type.shape))}, Memory::GM);
    }
  });
  buildTaskFootprints(builder.into(grid->regions[1]), loop);
  return true;
}

void absorbIn(Function &kernel, Region &region, const TargetModel &target) {
  rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
    if (op.kind == OpKind::For && tryToAbsorb(builder, op, target))
      return true;
    if (op.kind == OpKind::For || op.kind == OpKind::If)
      for (Region &nested : op.regions)
        absorbIn(kernel, nested, target);
    return false;
  });
}

} // namespace

void formTasks(Function &kernel, const TargetModel &target) {
  absorbIn(kernel, kernel.body, target);
  eraseDeadCode(kernel);
}

} // namespace ptoc
