#include "Target/Ascend/Lower/Mixed/StripTasks.h"

#include "Passes/Nest/Nest.h"
#include "Target/Ascend/Lower/Mixed/Candidate.h"
#include "Target/Ascend/Lower/Mixed/TaskCost.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// The rows of the cube's usual tile, and a size that holds two such tiles when cut both ways.
constexpr int64_t ShortStrip = 128, LongStrip = 256;
/// The estimates are rough, and a launch that decides needs both forms compiled. So a small gain is none.
constexpr double WorthwhileShare = 0.9;
/// Chains of a dynamic size are compared at this many times the usual one.
constexpr double LargeScale = 4;

using Cuts = llvm::SmallVector<Cut>;

/// The ways to cut a product: each matrix of a batch alone, then by its rows, then by its columns too.
std::vector<Cuts> cutsOf(const Op &nest, const isa::Machine &machine) {
  const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
  const int columns = static_cast<int>(extent.size()) - 1, rows = columns - 1;
  Cuts batch;
  for (int axis = 0; axis < rows; ++axis)
    if (extent[axis] != 1)
      batch.push_back({axis, 1});
  const auto with = [&](std::initializer_list<Cut> more) {
    Cuts cuts = batch;
    llvm::copy_if(more, std::back_inserter(cuts),
                  [&](const Cut &cut) { return extent[cut.axis].range().high > cut.size; });
    return cuts;
  };
  // The operand that the inner cut walks through is read again and again, so it should be one that L2 holds.
  const Type &right = MatmulOp(matmulOf(nest)).right()->type;
  const bool rightFits = usualElements(right.valid) * static_cast<double>(sizeOf(right.dtype)) <=
                         static_cast<double>(machine.l2Bytes) / 4;
  std::vector<Cuts> ways;
  for (const Cuts &cuts : {batch, with({{rows, ShortStrip}}), with({{rows, LongStrip}}),
                           rightFits ? with({{rows, LongStrip}, {columns, LongStrip}})
                                     : with({{columns, LongStrip}, {rows, LongStrip}})})
    if (!cuts.empty() && !llvm::is_contained(ways, cuts))
      ways.push_back(cuts);
  return ways;
}

/// A chain as a task, beside the time of its nests in waves.
class StripTask {
public:
  StripTask(Function &kernel, const Region &region, Op &seed, const Cuts &cuts, const BufferCounts &counts,
            const isa::Machine &machine)
      : chain(kernel, region, seed, cuts, counts), builder(Builder(kernel, scratch).like(seed)) {
    const Region nests = chain.nests();
    if (llvm::all_of(nests, [](const Op *nest) { return matmulOf(*nest); }))
      return;
    Op &loop = chain.buildLoops(builder);
    if (!obstacleIn(loop, machine).empty() || !candidate.emplace(builder, loop, machine).obstacle().empty())
      return;
    double usualStrips = 1;
    for (const Cut &cut : cuts)
      usualStrips *=
          std::ceil(usualElements(NestOp(seed).extent()[cut.axis]) / static_cast<double>(cut.size));
    const WholeCost whole(chain, machine);
    // Each nest of a strip waits for its first load and its last store, and is too short to hide either.
    const double waitPerStrip =
        2 * static_cast<double>(nests.size()) * meetingCycles(machine) / machine.cubeCores;
    const auto inWaves = [&](int64_t count) {
      const auto strips = static_cast<double>(count);
      return whole.cycles(strips / usualStrips) - std::max<double>(strips, machine.cubeCores) * waitPerStrip;
    };
    const int64_t needed = candidate->tripsNeeded(inWaves, WorthwhileShare);
    if (needed == INT64_MAX)
      return;
    const Sym strips = chain.wholeStrips();
    pays = logicalAnd(lessOrEqual(strips.isConstant() ? 0 : std::max<int64_t>(needed, 1), strips),
                      candidate->fitsL2());
    const int64_t count = std::llround(usualStrips * (strips.isConstant() ? 1 : LargeScale));
    gain = inWaves(count) - candidate->cyclesFor(count);
  }

  void build(Region &region, TaskSwitches switches) {
    Region inWaves, built;
    const auto place = chain.extract(region, inWaves);
    Builder into = builder.into(built);
    if (pays != 1) {
      Op *choice = into.branch(pays);
      choice->regions[1] = inWaves;
      into = into.into(choice->body());
    }
    candidate->build(into, switches);
    region.insert(place, built.begin(), built.end());
  }

  Sym pays = 0;
  double gain = 0; ///< In cycles.

private:
  Chain chain;
  Region scratch;
  Builder builder;
  std::optional<Candidate> candidate;
};

} // namespace

void formStripTasks(Function &kernel, Region &region, const BufferCounts &counts, const isa::Machine &machine,
                    TaskSwitches switches) {
  struct Proposal {
    Op *seed;
    Cuts cuts;
    double gain;
  };
  std::vector<Proposal> proposals;
  for (Op *op : region)
    if (op->kind == OpKind::Nest && matmulOf(*op) && machine.crossCoreFlags > 0)
      for (const Cuts &cuts : cutsOf(*op, machine))
        if (const StripTask task(kernel, region, *op, cuts, counts, machine); task.pays != 0)
          proposals.push_back({op, cuts, task.gain});
  llvm::stable_sort(proposals, [](const Proposal &a, const Proposal &b) { return a.gain > b.gain; });
  // A better chain may have taken some nests of this one, so each is found again.
  for (const auto &[seed, cuts, gain] : proposals)
    if (llvm::is_contained(region, seed))
      if (StripTask task(kernel, region, *seed, cuts, counts, machine); task.pays != 0)
        task.build(region, switches);
}

} // namespace ptoc::ascend
