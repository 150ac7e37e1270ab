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
  TaskFormer(Function &kernel, const isa::Machine &machine, TaskSwitches switches)
      : kernel(kernel), machine(machine), switches(switches), counts(countBufferUses(kernel.body)) {}

  /// `copies`: how many trips of the loops around `region` could share waves.
  void formIn(Region &region, double copies) {
    rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
      if ((op.kind != OpKind::For && op.kind != OpKind::If) || sidesIn(op) == Neither)
        return false;
      if (op.kind == OpKind::For && tryToForm(builder, op, copies))
        return true;
      for (Region &nested : op.regions)
        formIn(nested, copies * (isIndependentLoop(op) ? std::max(usualTrips(op), 1.0) : 1));
      return false;
    });
    formStripTasks(kernel, region, counts, machine, switches);
  }

private:
  bool decline(const Op &loop, const std::string &reason) {
    kernel.remarks.push_back(
        {loop.location, "this loop is no task, so the host calls its nests one by one: " + reason});
    return false;
  }

  bool tryToForm(Builder builder, Op &loop, double copies) {
    if (const std::string obstacle = obstacleIn(loop, machine); !obstacle.empty())
      return decline(loop, obstacle);
    const std::optional<Region> checks = checksOf(kernel, loop);
    if (!checks)
      return decline(loop, "it checks an index that it has computed itself");
    Candidate candidate(builder, loop, machine);
    if (const std::string obstacle = candidate.obstacle(); !obstacle.empty())
      return decline(loop, obstacle);
    const Sym pays = candidate.pays(copies);
    if (pays == 0)
      return decline(loop, isIndependentLoop(loop)
                               ? "it has too few trips for the size of its nests"
                               : "its trips may depend on one another, and one core would be slower");
    if (pays != 1) {
      kernel.remarks.push_back({loop.location, "this loop is a task only if " + pays.str()});
      Op *choice = builder.branch(pays);
      choice->regions[1].push_back(&loop);
      builder = builder.into(choice->body());
    }
    Cloner().clone(builder, *checks);
    candidate.build(builder, switches);
    return true;
  }

  Function &kernel;
  const isa::Machine &machine;
  TaskSwitches switches;
  BufferCounts counts;
};

} // namespace

void formMixedTasks(Function &kernel, const isa::Machine &machine, TaskSwitches switches) {
  TaskFormer(kernel, machine, switches).formIn(kernel.body, 1);
  eraseDeadCode(kernel);
}

} // namespace ptoc::ascend
