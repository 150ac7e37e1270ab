// Schedules the body of a loop so that the cube works on one trip while the vector cores work on another.
//
// For attention no side needs a result of the other from the trip before, so a trip starts in every tick:
//
//   tick t    cube:   q @ k of trip t           p @ v of trip t - 4
//             vector: softmax of trip t - 2     the running sum of trip t - 6
//
// If a state goes from one side to the other and back, a trip starts only once it has come round. The rest of
// the work then fills the ticks in which its own side would wait.
#include "Passes/Rewriting.h"
#include "Target/Ascend/Lower/Mixed/Plan.h"
#include "Target/Ascend/Lower/Mixed/TaskCost.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// A nest, or a loop of nests on one side.
struct Work {
  Op *op;
  Side side;
  BufferUses uses;
  double cycles;
  size_t cycle = 0; ///< The first work of those that depend on one another round the loop.
  int offset = 0;   ///< In ticks, from the start of that cycle.
  std::optional<int> tick = {};
};

struct Dependence {
  size_t from, to;
  int meetings;
  bool isCarried; ///< `to` is in the next trip.
};

class Scheduler {
public:
  Scheduler(Op &loop, const Plan &plan, const isa::Machine &machine)
      : loop(loop), inside(loop), plan(plan), machine(machine) {}

  std::optional<Overlap> run(int mostLag) {
    if (!collect(loop.body()))
      return std::nullopt;
    findDependences();
    findCycles();
    // A tick that drains the pipes is slow, but it halves the ticks that a state needs to come round.
    for (int lag = mostLag; lag > 0; --lag) {
      overlap.lag = lag;
      overlap.ticksPerTrip = layOutCycles();
      if (overlap.ticksPerTrip == 1)
        break;
    }
    placeAll();
    return overlap;
  }

  int64_t slotsFor(Value *buffer) const {
    int first = overlap.lastTick, last = 0;
    for (const Work &work : works)
      if (work.uses.all.contains(buffer))
        std::tie(first, last) = std::pair(std::min(first, *work.tick), std::max(last, *work.tick));
    const BufferPlan own = plan.buffers.lookup(buffer);
    const int meetings = own.crossesHalves ? 2 : own.users == Both;
    return std::max<int64_t>(ceilDiv(last - first + ticksFor(meetings, true), overlap.ticksPerTrip), 1);
  }

private:
  bool collect(const Region &region) {
    return llvm::all_of(region, [&](Op *op) {
      if (op->kind == OpKind::If)
        return llvm::all_of(op->regions, [&](const Region &arm) { return collect(arm); });
      if (plan.meetsWithin(*op))
        return false;
      if (const Side side = sidesIn(*op); side != Neither)
        works.push_back({op, side, BufferUses(*op), cyclesInTask(*op, plan, machine)});
      return true;
    });
  }

  void findDependences() {
    for (auto [a, first] : llvm::enumerate(works))
      for (auto [b, second] : llvm::enumerate(works))
        for (Value *buffer : first.uses.all) {
          if (!(first.uses.written.contains(buffer) ? second.uses.all : second.uses.written).contains(buffer))
            continue;
          const int meetings = plan.buffers.lookup(buffer).meetingsBetween(first.side, second.side);
          // Independent trips do not conflict, but the checker of the two sides does not take that on trust.
          const bool isCarried = !inside.contains(buffer) && (!isIndependentLoop(loop) || meetings == 1);
          if (a < b || isCarried)
            dependences.push_back({a, b, meetings, a >= b});
        }
  }

  void findCycles() {
    std::vector<llvm::BitVector> reaches(works.size(), llvm::BitVector(works.size()));
    for (const Dependence &dependence : dependences)
      reaches[dependence.from].set(dependence.to);
    for (size_t via = 0; via < works.size(); ++via)
      for (llvm::BitVector &reached : reaches)
        if (reached[via])
          reached |= reaches[via];
    for (auto [i, work] : llvm::enumerate(works))
      while (work.cycle != i && !(reaches[i][work.cycle] && reaches[work.cycle][i]))
        ++work.cycle;
  }

  /// Within one tick, a side keeps the order of one trip, but not that between trips.
  int ticksFor(int meetings, bool isCarried) const {
    return std::max<int>(meetings * overlap.lag, isCarried);
  }

  /// Packs each cycle as tightly as it goes, and gives the ticks that the longest takes to come round.
  int layOutCycles() {
    for (Work &work : works)
      work.offset = 0;
    // The dependences are sorted by their source, which is thus final when they are met.
    for (const auto &[from, to, meetings, isCarried] : dependences)
      if (!isCarried && works[from].cycle == works[to].cycle)
        works[to].offset = std::max(works[to].offset, works[from].offset + ticksFor(meetings, false));
    int ticks = 1;
    for (const auto &[from, to, meetings, isCarried] : dependences)
      if (isCarried && works[from].cycle == works[to].cycle)
        ticks = std::max(ticks, works[from].offset + ticksFor(meetings, true) - works[to].offset);
    return ticks;
  }

  void placeAll() {
    loads.assign(overlap.ticksPerTrip, {});
    // Cycles cannot give way, so they claim their ticks first.
    for (const Work &work : works)
      if (isPinned(work.cycle))
        loadOf(work.side, work.offset) += work.cycles;
    for (const Work &work : works)
      place(work.cycle);
    for (const Work &work : works) {
      overlap.tickOf[work.op] = *work.tick;
      overlap.lastTick = std::max(overlap.lastTick, *work.tick);
    }
    for (const auto &[cube, vector] : loads)
      overlap.cyclesPerTrip += std::max(cube, vector) + (overlap.lag == 1 ? meetingCycles(machine) : 0);
  }

  bool isPinned(size_t cycle) const {
    return llvm::count_if(works, [&](const Work &work) { return work.cycle == cycle; }) > 1;
  }
  double &loadOf(Side side, int tick) { return loads[tick % overlap.ticksPerTrip][side == Vector]; }

  void place(size_t cycle) {
    if (works[cycle].tick)
      return;
    int earliest = 0;
    for (const auto &[from, to, meetings, isCarried] : dependences) {
      if (works[to].cycle != cycle || works[from].cycle == cycle)
        continue;
      place(works[from].cycle);
      earliest = std::max(earliest, *works[from].tick + ticksFor(meetings, isCarried) - works[to].offset);
    }
    const int start = isPinned(cycle) ? static_cast<int>(roundUp(earliest, overlap.ticksPerTrip))
                                      : takeQuietestTick(works[cycle], earliest);
    for (Work &work : works)
      if (work.cycle == cycle)
        work.tick = start + work.offset;
  }

  /// The tick in which the other side's work hides most of this.
  int takeQuietestTick(const Work &work, int earliest) {
    const Side other = work.side == Cube ? Vector : Cube;
    const auto hidden = [&](int tick) {
      return std::clamp(loadOf(other, tick) - loadOf(work.side, tick), 0.0, work.cycles);
    };
    int best = earliest;
    for (int tick = earliest + 1; tick < earliest + overlap.ticksPerTrip; ++tick)
      if (hidden(tick) > hidden(best))
        best = tick;
    loadOf(work.side, best) += work.cycles;
    return best;
  }

  Op &loop;
  Definitions inside;
  const Plan &plan;
  const isa::Machine &machine;
  std::vector<Work> works;
  std::vector<Dependence> dependences;
  std::vector<std::array<double, 2>>
      loads; ///< For each tick of a round: the cycles of the cube and of a vector core.
  Overlap overlap;
};

} // namespace

void tryToOverlap(Op &loop, Plan &plan, int mostLag, const isa::Machine &machine) {
  Scheduler scheduler(loop, plan, machine);
  std::optional<Overlap> overlap = scheduler.run(mostLag);
  // Filling and draining the schedule takes time too, so a small gain is none.
  constexpr double WorthwhileShare = 0.9;
  if (!overlap || (overlap->lag == 1 &&
                   overlap->cyclesPerTrip > WorthwhileShare * cyclesInTurns(loop.body(), plan, machine)))
    return;
  walk(loop.body(), [&](const Op &op) {
    if (op.kind == OpKind::Alloc)
      plan.buffers[op.result].slots = scheduler.slotsFor(op.result);
  });
  plan.overlaps[&loop] = std::move(*overlap);
}

} // namespace ptoc::ascend
