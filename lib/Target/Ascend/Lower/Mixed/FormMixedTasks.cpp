// Turns independent loops that hold both matmuls and vector work into a grid with one trip for each group.
#include "Passes/Nest/Nest.h"
#include "Passes/Nest/Tasks.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Lower/Mixed/Plan.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// A group gets through a nest of this many elements in the time that waves spend on barriers and start-up.
constexpr int64_t ElementsWorthAWave = 1 << 16;
/// Waves spread a larger nest over all cores, and their barriers no longer matter.
constexpr int64_t LargestNest = 1 << 18;
/// Beyond these, the flags of one block, and the time to check them, get out of hand.
constexpr int MostNests = 24, MostLoopLevels = 2;

int loopLevelsIn(const Region &region) {
  int most = 0;
  for (const Op *op : region)
    for (const Region &nested : op->regions)
      most = std::max(most, loopLevelsIn(nested) + (op->kind == OpKind::For));
  return most;
}

/// Whether a group can run `op` as it stands. A core reads no scalar from GM, a hint asks for a whole core's
/// memory, and a product with no depth is vector work.
bool suitsGroup(const Op &op) {
  if (op.kind != OpKind::Nest)
    return !op.has(trait::Sequenced) && op.kind != OpKind::LoadScalar && op.kind != OpKind::Grid;
  const Op *matmul = matmulOf(op);
  return op.hint.empty() &&
         (!matmul || (!matmul->cubeHint && provablyPositive(matmul->operands[0]->type.valid.back())));
}

/// The elements of the largest nest in `loop`; none if the loop cannot be a mixed task.
std::optional<int64_t> largestNestIn(const Op &loop) {
  bool suits = true;
  int64_t largest = 0, nests = 0;
  walk(loop.body(), [&](const Op &op) {
    suits &= suitsGroup(op);
    if (op.kind != OpKind::Nest)
      return;
    ++nests;
    largest = std::max(largest, mostElements(ExtentOp(op).extent()));
    if (const Op *matmul = matmulOf(op))
      for (const Value *operand : matmul->operands)
        largest = std::max(largest, mostElements(operand->type.valid));
  });
  return suits && nests <= MostNests && largest <= LargestNest ? std::optional(largest) : std::nullopt;
}

class TaskFormer {
public:
  TaskFormer(Function &kernel, const isa::Machine &machine) : kernel(kernel), machine(machine) {}

  /// `isAlone`: no other trips of mixed work could share waves with those in `region`.
  void formIn(Region &region, bool isAlone) {
    isAlone &= llvm::count_if(region, [](Op *op) { return sidesIn(*op) == Both; }) == 1;
    rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
      if ((op.kind != OpKind::For && op.kind != OpKind::If) || sidesIn(op) != Both)
        return false;
      if (op.kind == OpKind::For && tryToForm(builder, op, isAlone))
        return true;
      // Waves run independent trips side by side; a task in each, with its coarse footprints, would not.
      if (!ForOp(op).independent())
        for (Region &nested : op.regions)
          formIn(nested, isAlone && op.kind == OpKind::If);
      return false;
    });
  }

private:
  /// The fewest trips for which mixed tasks beat waves.
  int64_t tripsNeeded(const Op &trips, int64_t largestNest, bool isAlone) const {
    bool hasInnerLoop = false;
    walk(trips.body(), [&](Op &op) { hasInnerLoop |= op.kind == OpKind::For && sidesIn(op) == Both; });
    const bool isSmall = largestNest <= ElementsWorthAWave;
    if (hasInnerLoop && isAlone)
      return isSmall ? 0 : 2 * largestNest / ElementsWorthAWave;
    // Waves of large nests keep all cores busy, so each group needs enough trips to hide an uneven deal.
    return machine.cubeCores * (isSmall ? 1 : 4);
  }

  bool tryToForm(const Builder &builder, Op &loop, bool isAlone) {
    const std::vector<Op *> loops = gridLoopsOf(loop);
    const std::optional<int64_t> largestNest = largestNestIn(loop);
    if (loops.empty() || !largestNest)
      return false;
    // As many of them as can be spanned; the rest stay inside each trip.
    for (size_t count = loops.size(); count > 0; --count) {
      const llvm::ArrayRef<Op *> spanned = llvm::ArrayRef(loops).take_front(count);
      if (loopLevelsIn(spanned.back()->body()) <= MostLoopLevels && lanesKeepApart(spanned) &&
          tryToSpan(builder, spanned, *largestNest, isAlone))
        return true;
    }
    return false;
  }

  bool tryToSpan(Builder builder, llvm::ArrayRef<Op *> loops, int64_t largestNest, bool isAlone) {
    Op &loop = *loops.front();
    const Syms counts = tripCountsOf(loops);
    const Sym total = product(counts);
    const int64_t needed = tripsNeeded(*loops.back(), largestNest, isAlone);
    const Sym pays = lessOrEqual(needed, total);
    const std::optional<Region> checks = checksOf(kernel, loop);
    if (pays == 0 || !checks)
      return false;

    // Dealing the trips round-robin evens out those whose work grows with their index.
    Region made, scratch;
    Op *grid = builder.into(made).binder(
        OpKind::Grid, "group", {}, {attr::count(min(total, machine.cubeCores)), attr::core(Core::Mixed)});
    Op *trips = builder.into(scratch).loop("trip", *grid->variable, total, machine.cubeCores);
    trips->body() = cloneTrip(kernel, loop, loops, delinearize(*trips->variable, counts));
    const Plan plan(*trips);
    const bool handsOver =
        llvm::any_of(plan.buffers, [](const auto &entry) { return entry.second.isHandedOver(); });
    if (!handsOver || plan.privateBytes() * machine.cubeCores > machine.l2Bytes)
      return false;

    if (pays != 1) {
      Op *choice = builder.branch(pays);
      choice->regions[1].push_back(&loop);
      builder = builder.into(choice->body());
    }
    Cloner().clone(builder, *checks);
    buildGrid(builder, *grid, *trips, plan, loop);
    return true;
  }

  void buildGrid(const Builder &builder, const Op &shell, Op &trips, const Plan &plan, Op &loop) const {
    llvm::DenseMap<const Value *, Value *> homes;
    for (const auto &[buffer, own] : plan.buffers) {
      if (own.slotBytes == 0)
        continue;
      const DType dtype = buffer->type.dtype;
      homes[buffer] = builder.like(*buffer->definer)
                          .alloc(dtype, {GridOp(shell).count(), own.slots, own.slotBytes / sizeOf(dtype)});
    }
    Op *grid = builder.op(OpKind::Grid, {}, shell.attrs);
    grid->variable = shell.variable;
    const Builder body = builder.into(grid->body());
    Op *sides = body.binder(OpKind::Sides, "half", {}, {});
    const SideContext context{plan, homes, *grid->variable, *sides->variable};
    buildSide(body.into(sides->regions[0]), Cube, trips, context);
    buildSide(body.into(sides->regions[1]), Vector, trips, context);

    const Builder footprints = builder.into(grid->regions[1]);
    buildTaskFootprints(footprints, loop);
    for (const Value *buffer : llvm::make_first_range(plan.buffers))
      if (Value *home = homes.lookup(buffer))
        footprints.op(OpKind::Touch, {home}, {attr::write(true)});
  }

  Function &kernel;
  const isa::Machine &machine;
};

} // namespace

void formMixedTasks(Function &kernel, const isa::Machine &machine) {
  if (machine.crossCoreFlags == 0)
    return;
  TaskFormer(kernel, machine).formIn(kernel.body, true);
  eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
