// form-tasks: makes each trip of an independent loop one task, which a single core runs from start to end.
//
//   for $b stop=$B independent=1 {         grid $trip count=8*$B {
//     for $h stop=8 independent=1 {          # $b is $trip / 8, and $h is $trip % 8
//       %t = alloc                           %t = alloc
//       nest ...                     =>      nest ...
//       nest ...                             nest ...
//     }                                    } touching {
//   }                                        touch %x write=0
//                                            touch %y write=1
//                                          }
//
// Temporaries become private to a trip. The loop's checks run ahead of the grid, in a loop of their own.
#include "Passes/Nest/Nest.h"
#include "Passes/Nest/Tasks.h"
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
    if (op.has(trait::Sequenced) || op.kind == OpKind::Grid)
      roomLeft = -1;
    if (op.kind == OpKind::Alloc)
      roomLeft -=
          std::min(mostElements(op.result->type.shape), MostPrivateBytes + 1) * sizeOf(op.result->type.dtype);
    if (op.kind != OpKind::Nest)
      return;
    int64_t work = mostElements(ExtentOp(op).extent());
    if (const Op *matmul = matmulOf(op))
      work = mostElements({work, matmul->operands[0]->type.valid.back()}) / MultiplyAddsPerElement;
    largest = std::max(largest.value_or(0), work);
  });
  return roomLeft < 0 ? std::nullopt : largest;
}

bool tryToAbsorb(const Builder &builder, Op &loop, const TargetModel &target) {
  const std::optional<int64_t> work = largestNestIn(loop);
  if (!work)
    return false;
  const std::vector<Op *> loops = gridLoopsOf(loop);
  const Sym trips = product(tripCountsOf(loops));
  if (*work > (loops.empty() ? LargestTrivialNest : LargestUnsharedNest) && trips.range().low < PlentyOfTrips)
    return false;
  const std::optional<Region> checks = checksOf(builder.function(), loop);
  if (!checks)
    return false;
  Cloner().clone(builder, *checks);
  buildTask(builder, loop, target.coreFor(false));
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

void buildTask(const Builder &builder, Op &loop, Core core) {
  const std::vector<Op *> loops = gridLoopsOf(loop);
  const Syms counts = tripCountsOf(loops);
  Op *grid = builder.binder(OpKind::Grid, "trip", {}, {attr::count(product(counts)), attr::core(core)});
  grid->body() = cloneTrip(builder.function(), loop, loops, delinearize(*grid->variable, counts));
  walk(grid->body(), [](Op &op) {
    if (op.kind == OpKind::Alloc && !op.result->type.bytes().isConstant()) {
      Type &type = op.result->type;
      type = Type::whole(type.dtype, {Sym(mostElements(type.shape))}, Memory::GM);
    }
  });
  buildTaskFootprints(builder.into(grid->regions[1]), loop);
}

void formTasks(Function &kernel, const TargetModel &target) {
  absorbIn(kernel, kernel.body, target);
  eraseDeadCode(kernel);
}

} // namespace ptoc
