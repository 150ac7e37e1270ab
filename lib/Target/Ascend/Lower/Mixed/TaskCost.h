#pragma once

// Rough times, in cycles, of a loop as one task and as calls in waves. They only choose between the two. A
// dynamic size or trip count is taken to be a usual one.

#include "Passes/Nest/Chain.h"
#include "Target/Ascend/Lower/Mixed/Plan.h"

namespace ptoc::ascend {

/// From the last store of one side until the other's first load has arrived.
inline double meetingCycles(const isa::Machine &machine) {
  return 3.0 * static_cast<double>(machine.gmLatency);
}

double usualElements(llvm::ArrayRef<Sym> extent);
double usualTrips(const Op &loop);
double usualCopies(Sym copies);
/// What has a dynamic size is also tried at this many times the usual one.
inline constexpr double LargeScale = 4;

/// Of a nest, a loop or a branch that one group runs.
double cyclesInTask(Op &op, const Plan &plan, const isa::Machine &machine);
/// Of a region in which the sides take turns.
double cyclesInTurns(const Region &region, const Plan &plan, const isa::Machine &machine);
/// Of `count` trips of a loop in a task.
double cyclesOfTrips(const Op &loop, double count, const Plan &plan, const isa::Machine &machine);

/// The time of a loop whose nests the control program calls one by one.
class WaveCost {
public:
  WaveCost(const Region &trip, const isa::Machine &machine);

  /// For trips that can share their waves.
  double cycles(double trips) const;

  bool readsScalars = false;

private:
  struct Call {
    double cycles;  ///< On one core.
    double cores;   ///< That could share it.
    double inTurn;  ///< How often a trip makes it, each time in a later wave.
    double abreast; ///< How many of it stand in each of those waves.
  };

  void survey(const Region &region, double inTurn, double abreast);

  const isa::Machine &machine;
  std::vector<Call> calls;
  double instances = 1; ///< Of a trip, as stitch batches count them.
};

/// The time of a chain whose nests each run whole, on all cores.
class WholeCost {
public:
  WholeCost(const Chain &chain, const isa::Machine &machine);

  /// For `scale` times the usual size, in `copies` that each have calls of their own.
  double cycles(double scale, double copies) const;
  /// For GM to deliver the parameters that the chain's products read, which no form of it can beat.
  double streamingCycles() const { return parameterBytes / machine.gmBytesPerCycle; }
  /// What a task spends on `strips` beyond its estimate.
  double waitsInTask(double strips) const;

private:
  struct Call {
    double cycles; ///< Shared among all cores.
    /// What it moves of the chain's temporaries, and of the rest. If L2 cannot hold the first, both share GM.
    double temporaryBytes = 0, otherBytes = 0;
    /// Of the temporaries. If they spill, the nest that reads them waits for both their ways through GM.
    double rereadBytes = 0;
  };

  const isa::Machine &machine;
  std::vector<Call> calls;
  double temporaryBytes = 0, parameterBytes = 0;
};

} // namespace ptoc::ascend
