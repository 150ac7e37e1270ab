#include "Target/Ascend/Lower/Mixed/StripTasks.h"

#include "IR/Cloner.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Nest/Tasks.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Lower/Mixed/Candidate.h"
#include "Target/Ascend/Lower/Mixed/TaskCost.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// The rows of the cube's usual tile, and a size that holds two such tiles when cut both ways.
constexpr int64_t ShortStrip = 128, LongStrip = 256;
/// The estimates are rough, and a launch that decides needs both forms compiled. So a small gain is none.
constexpr double WorthwhileShare = 0.9;

using Cuts = llvm::SmallVector<Cut>;

/// The ways to cut a product: each matrix of a batch alone, then by its rows, then by its columns too.
std::vector<Cuts> cutsOf(const Region &region, const Op &nest, const isa::Machine &machine) {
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
  const Cut down{rows, LongStrip}, across{columns, LongStrip, widthOfParts(region, nest).value_or(0)};
  std::vector<Cuts> ways;
  for (const Cuts &cuts : {batch, with({{rows, ShortStrip}}), with({{rows, LongStrip}}),
                           rightFits ? with({down, across}) : with({across, down})})
    if (!cuts.empty() && !llvm::is_contained(ways, cuts))
      ways.push_back(cuts);
  // A few rows leave only the columns to share: in one strip for each group, or in many with small
  // temporaries.
  const std::optional<int64_t> width = extent[columns].constant();
  if (batch.empty() && extent[rows].range().high <= LongStrip && width > machine.cubeCores * ShortStrip)
    for (int64_t size : {ShortStrip, roundUp(ceilDiv(*width, machine.cubeCores), isa::BlockBytes)})
      ways.push_back({{columns, size}});
  return ways;
}

/// A chain as a task, beside the time of its nests in waves.
class StripTask {
public:
  /// With `around`, a loop whose body is `region`, the task spans the trips of that loop too.
  StripTask(const Region &region, Op &seed, const Cuts &cuts, const StripContext &context,
            const Op *around = nullptr)
      : chain(context.kernel, region, seed, cuts, context.counts),
        builder(Builder(context.kernel, scratch).like(seed)) {
    const isa::Machine &machine = context.machine;
    if (llvm::all_of(chain.nests(), [](const Op *nest) { return matmulOf(*nest); }))
      return;
    Op *loop = &chain.buildLoops(builder);
    if (around)
      loop = enclose(*loop, *around);
    if (!loop || !obstacleIn(*loop).empty() ||
        !candidate.emplace(builder, *loop, machine, context.copies).obstacle().empty())
      return;
    double usualStrips = 1;
    for (const Cut &cut : cuts)
      usualStrips *= std::ceil(usualElements(cut.width ? cut.width : NestOp(seed).extent()[cut.axis]) /
                               static_cast<double>(cut.size));
    const Sym own = around ? max(tripCount(*around), 0) : 1, copies = context.copies * own;
    const WholeCost whole(chain, machine);
    const auto inWaves = [&](int64_t count) {
      const auto strips = static_cast<double>(count);
      return whole.cycles(strips / usualStrips, std::min(usualCopies(copies), strips)) -
             whole.waitsInTask(strips);
    };
    // While GM streams the weights, the rest of the chain costs a task nothing. In waves it comes on top.
    const std::optional<int64_t> known = (chain.allStrips() * copies).constant();
    const bool isHidden = copies == 1 && known && candidate->cyclesFor(*known) <= whole.streamingCycles();
    const int64_t needed = isHidden ? 0 : candidate->tripsNeeded(inWaves, WorthwhileShare);
    if (needed == INT64_MAX)
      return;
    // A short strip is worth a group only if it spares the host its calls.
    const Sym strips = copies == 1 ? chain.wholeStrips()
                                   : candidate->abreast(chain.allStrips() * own, chain.allStrips() * copies);
    pays = logicalAnd(lessOrEqual(strips.isConstant() ? 0 : std::max<int64_t>(needed, 1), strips),
                      candidate->fitsL2());
    const int64_t count =
        std::llround(usualStrips * usualCopies(copies) * (strips.isConstant() ? 1 : LargeScale));
    gain = inWaves(count) - candidate->cyclesFor(count);
  }

  /// Gives the nests that run if the task does not pay; null if it always does.
  Region *build(Region &region, TaskSwitches switches) {
    Region inWaves, built;
    const auto place = chain.extract(region, inWaves);
    Builder into = builder.into(built);
    Region *otherwise = nullptr;
    if (pays != 1) {
      Op *choice = into.branch(pays);
      otherwise = &(choice->regions[1] = inWaves);
      into = into.into(choice->body());
    }
    candidate->build(into, switches);
    region.insert(place, built.begin(), built.end());
    return otherwise;
  }

  Sym pays = 0;
  double gain = 0; ///< In cycles.
  std::optional<Candidate> candidate;

private:
  /// A copy of `around` that holds `strips` in place of the chain; null unless one grid can span both.
  Op *enclose(Op &strips, const Op &around) {
    Op *outer = builder.function().newOp(OpKind::For);
    *outer = around;
    Region taken;
    const auto place = chain.extract(outer->body(), taken);
    outer->body().insert(place, &strips);
    return llvm::is_contained(gridLoopsOf(*outer), &strips) && !Definitions(*outer).affects(chain.allStrips())
               ? outer
               : nullptr;
  }

  Chain chain;
  Region scratch;
  Builder builder;
};

struct Proposal {
  Op *seed;
  Cuts cuts;
  std::pair<bool, double> merit; ///< Whether it still fits L2 when its sizes are large, and its gain.
};

/// The best comes first.
std::vector<Proposal> proposalsFor(const Region &region, const StripContext &context,
                                   const Op *around = nullptr) {
  std::vector<Proposal> proposals;
  for (Op *op : region) {
    if (op->kind != OpKind::Nest || !matmulOf(*op))
      continue;
    for (const Cuts &cuts : cutsOf(region, *op, context.machine))
      if (const StripTask task(region, *op, cuts, context, around); task.pays != 0)
        proposals.push_back({op, cuts, {task.candidate->fitsL2WhenLarge(1), task.gain}});
    if (around) // Its chain has to hold all the other products.
      break;
  }
  llvm::stable_sort(proposals, [](const Proposal &a, const Proposal &b) { return a.merit > b.merit; });
  return proposals;
}

void formWithCuts(Region &region, const StripContext &context, size_t fewestCuts) {
  // A better chain may have taken some nests of this one, so each is found again.
  for (const auto &[seed, cuts, merit] : proposalsFor(region, context)) {
    if (cuts.size() < fewestCuts || !llvm::is_contained(region, seed))
      continue;
    StripTask task(region, *seed, cuts, context);
    Region *otherwise = task.pays == 0 ? nullptr : task.build(region, context.switches);
    // With too few of these strips, a finer cut may still give enough. Copies have too little workspace for
    // it.
    if (otherwise && context.copies == 1)
      formWithCuts(*otherwise, context, cuts.size() + 1);
  }
}

} // namespace

void formStripTasks(Region &region, const StripContext &context) { formWithCuts(region, context, 0); }

bool tryToFormStripsAcross(const Builder &builder, Op &loop, const StripContext &context,
                           llvm::function_ref<void(const Builder &)> inWaves) {
  const std::vector<Proposal> proposals =
      isIndependentLoop(loop) ? proposalsFor(loop.body(), context, &loop) : std::vector<Proposal>();
  const std::optional<Region> checks = proposals.empty() ? std::nullopt : checksOf(context.kernel, loop);
  if (!checks)
    return false;
  StripTask task(loop.body(), *proposals[0].seed, proposals[0].cuts, context, &loop);
  buildEither(
      builder, task.pays,
      [&](const Builder &arm) {
        Cloner().clone(arm, *checks);
        task.candidate->build(arm, context.switches);
      },
      inWaves);
  return true;
}

} // namespace ptoc::ascend
