#pragma once

#include "Target/Ascend/Lower/Mixed/Mixed.h"
#include "Target/Ascend/Lower/Mixed/Plan.h"

namespace ptoc::ascend {

/// Why no task can hold `loop`; empty if one can.
std::string obstacleIn(Op &loop);

/// Whether each trip writes some place that is the same in all trips.
bool carriesState(Op &loop);

/// A loop, rewritten as the trips of one group, which may become a task.
class Candidate {
public:
  /// `copies` of the loop may share their waves. With `onlyTurn`, each group runs just that one of its trips.
  Candidate(const Builder &builder, Op &loop, const isa::Machine &machine, Sym copies,
            std::optional<Sym> onlyTurn = {});

  /// Why the task cannot be built after all; empty if it can.
  std::string obstacle() const;
  Sym fitsL2() const;
  /// Whether large dynamic sizes would need at most that share of a group's part of L2.
  bool fitsL2WhenLarge(double share) const;
  /// When the task is faster than waves.
  Sym pays() const;
  /// How many trips can share a wave, of `own` in one call and `all` in all copies. Each call has temporaries
  /// of its own, and a batch has only so much workspace.
  Sym abreast(Sym own, Sym all) const;
  /// The fewest pooled trips from which on the task is the faster; INT64_MAX if it never is. `rival` gives
  /// the cycles of the other way for a count of trips.
  int64_t tripsNeeded(llvm::function_ref<double(int64_t)> rival, double tolerance) const;
  /// Of the task, with the barrier after it.
  double cyclesFor(int64_t count) const;

  void build(const Builder &builder, TaskSwitches switches);

private:
  Sym dealTrips(const Builder &builder, bool differ);
  void overlapLoops(int mostLag);
  Sym pooledTrips() const { return total * copies; }
  int64_t shareOfL2() const { return machine.l2Bytes / (isSerial ? 1 : workers); }
  void buildCall(const Builder &builder, bool meetsAfterEachNest);
  bool beats(double task, double rival, double tolerance) const;
  double gainFromInnerTasks(const Op &serial) const;
  Sym paysInSeries() const;

  Op &loop;
  const isa::Machine &machine;
  std::optional<Sym> onlyTurn;
  Region scratch;
  Op *grid = nullptr, *trips = nullptr;
  Sym copies, total;
  int64_t workers = 1;
  int64_t groups = 1; ///< The most trips of the grid. The runtime deals them to the workers.
  bool isSerial = false;
  std::optional<Plan> plan;
};

} // namespace ptoc::ascend
