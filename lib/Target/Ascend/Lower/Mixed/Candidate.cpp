#include "Target/Ascend/Lower/Mixed/Candidate.h"

#include "Passes/Nest/EmptyProduct.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Nest/Tasks.h"
#include "Passes/Rewriting.h"
#include "Support/SizeLimit.h"
#include "Target/Ascend/Lower/Mixed/TaskCost.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// Beyond these, the flags of one block, and the time to check them, get out of hand.
constexpr int MostNests = 512, MostLoopLevels = 3;
/// The estimates are compared for every count of trips up to a few turns, and in steps beyond that.
constexpr int64_t TurnsTriedInFull = 4, MostTripsTried = 1 << 20;
/// A task that keeps all cores busy is taken even if it seems this much slower, as the estimate of waves
/// leaves out their traffic.
constexpr double TolerableLoss = 1.1;
/// One that leaves cores idle has to be clearly faster, as it needs more workspace.
constexpr double ClearGain = 0.8;
/// When the host reads a tensor it stalls the caller's stream, which the estimates know nothing of.
constexpr double LossWorthNoRoundTrip = 3;

int loopLevelsIn(const Region &region) {
  int most = 0;
  for (Op *op : region)
    for (const Region &nested : op->regions)
      most = std::max(most, loopLevelsIn(nested) + (op->kind == OpKind::For && sidesIn(*op) != Neither));
  return most;
}

/// Whether some trips of `loops` run their inner loops for longer than others.
bool tripsDiffer(llvm::ArrayRef<Op *> loops) {
  const Definitions inside(*loops.front());
  bool differ = false;
  walk(loops.back()->body(),
       [&](const Op &op) { differ |= op.kind == OpKind::For && inside.affects(tripCount(op)); });
  return differ;
}

} // namespace

std::string obstacleIn(Op &loop) {
  const BufferUses uses(loop);
  std::string obstacle;
  int nests = 0;
  walk(loop.body(), [&](Op &op) {
    nests += op.kind == OpKind::Nest;
    if (op.has(trait::Sequenced))
      obstacle = op.has(trait::Prints) ? "it prints" : "it ends a stitch batch";
    else if (op.kind == OpKind::Sort || op.kind == OpKind::Grid)
      obstacle = "it holds work that is shared among all cores";
    else if (op.kind == OpKind::LoadScalar && uses.written.contains(LoadScalarOp(op).buffer()))
      obstacle = "it reads a scalar, or checks an index, that it has computed itself";
    else if (op.kind == OpKind::LoadPaged && uses.written.contains(LoadPagedOp(op).table()))
      obstacle = "it reads pages through a table that it has computed itself";
    else if (op.kind == OpKind::Alloc && !bytesOutside(op, loop))
      obstacle = "the size of a temporary changes from trip to trip, and has no bound";
  });
  return nests > MostNests ? "it has more than " + std::to_string(MostNests) + " nests" : obstacle;
}

Candidate::Candidate(const Builder &builder, Op &loop, const isa::Machine &machine, Sym copies,
                     std::optional<Sym> onlyTurn)
    : loop(loop), machine(machine), onlyTurn(onlyTurn), copies(copies) {
  std::vector<Op *> spanned = gridLoopsOf(loop);
  const Side sides = sidesIn(loop);
  const Syms counts = tripCountsOf(spanned);
  total = product(counts);
  workers = sides == Vector ? machine.vectorCores : machine.cubeCores;
  // A few long trips are left for the runtime to deal, as it can fill a last turn with those of other copies.
  bool areLong = false;
  walk((spanned.empty() ? &loop : spanned.back())->body(),
       [&](Op &op) { areLong |= op.kind == OpKind::For && sidesIn(op) == Both; });
  groups = copies != 1 && areLong && !onlyTurn && total.range().high < 2 * workers ? 2 * workers : workers;
  const Core core = sides == Both ? Core::Mixed : sides == Cube ? Core::Cube : Core::Vector;
  grid = builder.into(scratch).binder(OpKind::Grid, "group", {},
                                      {attr::count(min(total, groups)), attr::core(core)});
  const Sym trip = dealTrips(builder.into(scratch), !spanned.empty() && tripsDiffer(spanned));
  trips->body() = cloneTrip(builder.function(), loop, spanned, delinearize(trip, counts));
  // The cube cannot write the zeros of a product that has no depth.
  separateEmptyProducts(builder.function(), trips->body());
  plan.emplace(*trips);
  if (plan->sides != sides)
    grid->set(attr::core(Core::Mixed));
  isSerial = spanned.empty();
  // A shorter lag needs shorter rings, and taking turns needs none.
  overlapLoops(2);
  if (!fitsL2WhenLarge(0.5))
    overlapLoops(1);
  if (fitsL2() == 0)
    plan->dropOverlaps();
}

void Candidate::overlapLoops(int mostLag) {
  plan->dropOverlaps();
  walk({trips}, [&](Op &op) {
    if (op.kind == OpKind::For && sidesIn(op) == Both)
      tryToOverlap(op, *plan, mostLag, machine);
  });
}

std::string Candidate::obstacle() const {
  bool mayLackDepth = false;
  forEachNest(*trips, [&](const Op &nest) { mayLackDepth |= plan->sides == Cube && mayHaveNoDepth(nest); });
  if (mayLackDepth)
    return "a product in it may have a depth of 0";
  if (loopLevelsIn(trips->body()) > MostLoopLevels)
    return "its loops nest too deeply";
  return fitsL2() == 0 ? "the temporaries of all its trips under way would not fit in L2" : "";
}

Sym Candidate::pays() const {
  if (isSerial)
    return logicalAnd(paysInSeries(), fitsL2());
  const WaveCost waves(trips->body(), machine);
  const int64_t needed =
      tripsNeeded([&](int64_t count) { return waves.cycles(static_cast<double>(count)); }, TolerableLoss);
  return needed == INT64_MAX ? 0 : logicalAnd(lessOrEqual(needed, abreast(total, pooledTrips())), fitsL2());
}

double Candidate::cyclesFor(int64_t count) const {
  // Past the first turn, an uneven deal is taken to cost half a turn, so that the choice does not flicker.
  const double turns = pooledTrips().isConstant() || count <= workers
                           ? static_cast<double>(ceilDiv(count, workers))
                           : static_cast<double>(count) / static_cast<double>(workers) + 0.5;
  // Trips overlap only within one call.
  const double inCall = copies == 1 ? turns : std::ceil(turns / usualCopies(copies));
  return static_cast<double>(machine.barrierCycles) +
         turns / inCall * cyclesOfTrips(*trips, inCall, *plan, machine);
}

int64_t Candidate::tripsNeeded(llvm::function_ref<double(int64_t)> rival, double tolerance) const {
  const auto wins = [&](int64_t count) {
    return beats(cyclesFor(count), rival(count), count < workers ? ClearGain : tolerance);
  };
  if (const std::optional<int64_t> count = pooledTrips().constant())
    return *count > 0 && wins(*count) ? 0 : INT64_MAX;
  int64_t needed = INT64_MAX;
  for (int64_t count = std::min(pooledTrips().range().high, MostTripsTried); count > 0 && wins(count);) {
    needed = count;
    count -= count > TurnsTriedInFull * workers ? count / 8 : 1;
  }
  return needed == 1 ? 0 : needed;
}

void Candidate::build(const Builder &builder, TaskSwitches switches) {
  if (!switches.isolatesTrips)
    return buildCall(builder, switches.meetsAfterEachNest);
  Op *turns = builder.loop("turn", 0, ceilDiv(total, workers));
  Candidate(builder, loop, machine, copies, turns->variable)
      .buildCall(builder.into(turns->body()), switches.meetsAfterEachNest);
}

void Candidate::buildCall(const Builder &builder, bool meetsAfterEachNest) {
  if (meetsAfterEachNest || onlyTurn)
    plan->dropOverlaps();
  const Builder footprints = builder.into(grid->regions[1]);
  buildTaskFootprints(footprints, loop);
  llvm::DenseMap<const Value *, Value *> homes;
  for (const auto &[buffer, own] : plan->buffers) {
    if (!own.slotBytes)
      continue;
    const DType dtype = buffer->type.dtype;
    const Syms shape{GridOp(grid).count(), own.slots, floorDiv(*own.slotBytes, sizeOf(dtype))};
    homes[buffer] = builder.like(*buffer->definer).alloc(dtype, shape);
    footprints.op(OpKind::Touch, {homes[buffer]}, {attr::write(true)});
  }
  Op *made = builder.op(OpKind::Grid, {}, grid->attrs);
  made->variable = grid->variable;
  made->regions[1] = grid->regions[1];

  const Builder body = builder.into(made->body());
  SideContext context{*plan, homes, *grid->variable};
  if (plan->sides != Both)
    return buildSide(body, plan->sides, *trips, context);
  Op *sides = body.binder(OpKind::Sides, "half", {}, {});
  context.half = sides->variable;
  context.meetsAfterEachNest = meetsAfterEachNest;
  buildSide(body.into(sides->regions[0]), Cube, *trips, context);
  buildSide(body.into(sides->regions[1]), Vector, *trips, context);
}

/// Makes the loop over a group's trips, and gives the number of a trip among those of all groups.
Sym Candidate::dealTrips(const Builder &builder, bool differ) {
  const Sym group = *grid->variable;
  const auto open = [&](llvm::StringRef name, Sym start, Sym stop, Sym step) {
    if (onlyTurn) {
      start = start + *onlyTurn * step;
      stop = min(stop, start + 1);
    }
    trips = builder.loop(name, start, stop, step);
    trips->set(attr::independent(true));
    return *trips->variable;
  };
  if (!differ || groups != workers)
    return open("trip", group, total, groups);
  // Dealing forth and back in turn evens out trips whose work grows with their index.
  const auto placeIn = [&](Sym turn) { return group + floorMod(turn, 2) * (workers - 1 - 2 * group); };
  const Sym wholeTurns = floorDiv(total, workers);
  const Sym turn = open("turn", 0, wholeTurns + lessThan(placeIn(wholeTurns), floorMod(total, workers)), 1);
  return max(min(turn * workers + placeIn(turn), total - 1), 0);
}

Sym Candidate::fitsL2() const { return lessOrEqual(plan->privateBytes(), shareOfL2()); }

Sym Candidate::abreast(Sym own, Sym all) const {
  return own == all ? own : max(own, min(all, floorDiv(DefaultWorkspaceBytes, max(plan->privateBytes(), 1))));
}

bool Candidate::fitsL2WhenLarge(double share) const {
  const Sym bytes = plan->privateBytes();
  return usualElements(bytes) * (bytes.range().high > machine.l2Bytes ? LargeScale : 1) <=
         share * static_cast<double>(shareOfL2());
}

bool Candidate::beats(double task, double rival, double tolerance) const {
  const auto launch = static_cast<double>(machine.launchCycles);
  return launch + task <= tolerance * (launch + rival);
}

/// What a trip of `serial` would save if the host ran it, and made a task of each independent loop in it.
double Candidate::gainFromInnerTasks(const Op &serial) const {
  const double room = std::max(static_cast<double>(workers) / usualCopies(copies), 1.0);
  double gain = 0;
  for (Op *op : serial.body()) {
    if (sidesIn(*op) != Neither)
      gain -= static_cast<double>(machine.barrierCycles + machine.hostCallCycles);
    if (isIndependentLoop(*op))
      gain += cyclesInTask(*op, *plan, machine) * (1 - 1 / std::clamp(usualTrips(*op), 1.0, room));
  }
  return gain;
}

/// The runtime may find that the trips do not conflict, so the task has to beat waves that share them too.
Sym Candidate::paysInSeries() const {
  const double together = usualCopies(copies);
  const Op &serial = *trips->body().front();
  const WaveCost waves(serial.body(), machine);
  // If it holds loops or products, those might be tasks, and much faster than its waves.
  const bool sparesRoundTrip =
      waves.readsScalars && plan->sides == Vector && loopLevelsIn(serial.body()) == 0;
  const auto wins = [&](int64_t count) {
    const auto real = static_cast<double>(count);
    const double inTask = cyclesOfTrips(serial, real, *plan, machine);
    const double inWaves = carriesState(loop) ? real * waves.cycles(together) : waves.cycles(real * together);
    const double inInnerTasks = inTask - real * gainFromInnerTasks(serial) +
                                (waves.readsScalars ? 2.0 * static_cast<double>(machine.launchCycles) : 0);
    if (!sparesRoundTrip && !beats(inTask, inInnerTasks, TolerableLoss))
      return false;
    return beats(static_cast<double>(machine.barrierCycles) + inTask, inWaves / together,
                 sparesRoundTrip ? LossWorthNoRoundTrip : ClearGain);
  };
  if (const std::optional<int64_t> count = tripCount(loop).constant())
    return *count > 1 && wins(*count);
  return wins(static_cast<int64_t>(usualTrips(loop))) &&
         wins(std::min(tripCount(loop).range().high, MostTripsTried));
}

bool carriesState(Op &loop) {
  const Definitions inside(loop);
  bool carries = false;
  walk(loop.body(), [&](const Op &op) {
    carries |= op.kind == OpKind::Store && !inside.contains(StridedOp(op).buffer()) &&
               !inside.affects(StridedOp(op).offset());
  });
  return carries;
}

} // namespace ptoc::ascend
