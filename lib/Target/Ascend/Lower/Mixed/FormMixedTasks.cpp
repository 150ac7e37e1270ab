// Turns a loop into one task wherever that is estimated to beat calling its nests one by one. The cores then
// follow the loop's control flow themselves, and read the scalars that steer it.
//
//   for $b start=0 stop=$B independent=1 {       grid $group count=min(24, $B) core="mixed" {
//     load_scalar $n %lengths offset=$b            sides $half {
//     for $j start=0 stop=$n {                       for $trip start=$group stop=$B step=24 { products }
//       nest { a product }                  =>     } vector {
//       nest { vector work }                         for $trip start=$group stop=$B step=24 { the rest }
//     }                                            }
//   }                                            }
//
// A loop with one kind of work becomes a task for that kind of core. A loop whose trips may depend on one
// another becomes a task with a single trip. Nests outside loops get a loop first: see StripTasks.h.
#include "Passes/Nest/BatchTrips.h"
#include "Passes/Nest/Tasks.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Lower/Mixed/Candidate.h"
#include "Target/Ascend/Lower/Mixed/StripTasks.h"
#include "Target/Ascend/Lower/Mixed/TaskCost.h"

namespace ptoc::ascend {
namespace {

class TaskFormer {
public:
  TaskFormer(Function &kernel, const TargetModel &target, const isa::Machine &machine, TaskSwitches switches)
      : kernel(kernel), target(target), machine(machine), switches(switches),
        counts(countBufferUses(kernel.body)) {}

  /// `copies`: how many trips of the loops around `region` could share waves.
  void formIn(Region &region, Sym copies) {
    rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
      if ((op.kind != OpKind::For && op.kind != OpKind::If) || sidesIn(op) == Neither)
        return false;
      if (op.kind == OpKind::For) {
        formFrom(builder, op, copies);
        return true;
      }
      for (Region &arm : op.regions)
        formIn(arm, copies);
      return false;
    });
    formStripTasks(region, {kernel, counts, machine, switches, copies});
  }

private:
  void remark(const Op &loop, const std::string &text) { kernel.remarks.push_back({loop.location, text}); }

  /// What the loop holds may still become tasks.
  void leaveToHost(const Builder &builder, Op &loop, Sym copies) {
    // The runtime lets trips share waves whenever their footprints turn out to be apart.
    const Sym trips = isIndependentLoop(loop) || !carriesState(loop) ? max(tripCount(loop), 1) : 1;
    formIn(loop.body(), provablyFits(copies * trips) ? copies * trips : copies);
    builder.append(loop);
  }

  /// Tries the forms of a loop from the best on.
  void formFrom(const Builder &builder, Op &loop, Sym copies) {
    const auto inWaves = [&](const Builder &at) { leaveToHost(at, loop, copies); };
    if (tryToFormStripsAcross(builder, loop, {kernel, counts, machine, switches, copies}, inWaves))
      return;
    const std::string obstacle = tryToForm(builder, loop, copies);
    if (obstacle.empty() || tryToBatch(builder, loop, obstacle))
      return;
    remark(loop, "this loop is no task, so the host calls its nests one by one: " + obstacle);
    inWaves(builder);
  }

  bool tryToBatch(const Builder &builder, Op &loop, const std::string &obstacle) {
    Op *batches = batchTrips(builder, loop, target, machine.l2Bytes * 2 / 3);
    if (!batches)
      return false;
    remark(loop, "this loop is no task, but each call does the work of up to " + ForOp(batches).step().str() +
                     " trips: " + obstacle);
    for (const auto &[buffer, count] : countBufferUses(batches->body()))
      if (llvm::is_contained(batches->body(), buffer->definer))
        counts[buffer] = count;
    formStripTasks(batches->body(), {kernel, counts, machine, switches, 1});
    return true;
  }

  /// Gives the reason if it builds nothing.
  std::string tryToForm(const Builder &builder, Op &loop, Sym copies) {
    if (std::string obstacle = obstacleIn(loop); !obstacle.empty())
      return obstacle;
    const std::optional<Region> checks = checksOf(kernel, loop);
    if (!checks)
      return "it checks an index that it has computed itself";
    Candidate candidate(builder, loop, machine, copies);
    if (std::string obstacle = candidate.obstacle(); !obstacle.empty())
      return obstacle;
    const Sym pays = candidate.pays();
    if (pays == 0)
      return isIndependentLoop(loop) ? "it has too few trips for the size of its nests"
                                     : "its trips may depend on one another, and one core would be slower";
    if (pays != 1)
      remark(loop, "this loop is a task only if " + pays.str());
    buildEither(
        builder, pays,
        [&](const Builder &arm) {
          Cloner().clone(arm, *checks);
          candidate.build(arm, switches);
        },
        [&](const Builder &arm) { leaveToHost(arm, loop, copies); });
    return "";
  }

  Function &kernel;
  const TargetModel &target;
  const isa::Machine &machine;
  TaskSwitches switches;
  BufferCounts counts;
};

} // namespace

void formMixedTasks(Function &kernel, const TargetModel &target, const isa::Machine &machine,
                    TaskSwitches switches) {
  TaskFormer(kernel, target, machine, switches).formIn(kernel.body, 1);
  eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
