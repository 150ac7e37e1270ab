#include "Target/Ascend/Lower/Mixed/TaskCost.h"

#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"
#include "Runtime/Module/Module.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

using isa::Path;

constexpr int64_t UsualSize = 1024, UsualTrips = 8;
/// The vector unit's cycles for 256 bytes of f32.
constexpr double CheapOperationCycles = 2, CostlyOperationCycles = 4, PolynomialCycles = 50;
/// What a nest spends before its pipes are full.
constexpr double StartUpCycles = 150;
/// Waves cut a nest into no smaller pieces than this.
constexpr double ShortestPieceCycles = 1500;
/// The usual tile of a large product.
constexpr double TileRows = 128, TileColumns = 256;

double real(int64_t count) { return static_cast<double>(count); }

double usualSize(Sym size);

double usualFactor(Sym atom) {
  if (atom.range().high <= LargestTellingBound)
    return real(atom.range().high);
  if (atom.isApply(ScalarOp::Mul))
    return usualSize(atom.lhs()) * usualSize(atom.rhs());
  if (atom.isApply(ScalarOp::Min))
    return std::min(usualSize(atom.lhs()), usualSize(atom.rhs()));
  if (atom.isApply(ScalarOp::Max))
    return std::max(usualSize(atom.lhs()), usualSize(atom.rhs()));
  if (atom.isApply(ScalarOp::FloorDiv))
    return usualSize(atom.lhs()) / usualSize(atom.rhs());
  return UsualSize;
}

double usualSize(Sym size) {
  if (size.isConstant() || size.range().high <= LargestTellingBound)
    return real(std::max<int64_t>(size.range().high, 1));
  // A difference, such as the length of a window, is taken to be as large as its first part.
  double sum = 0;
  for (const auto &[coefficient, atom] : termsOf(size))
    sum += real(std::max<int64_t>(coefficient, 0)) * usualFactor(atom);
  return sum >= 1 ? sum : UsualSize;
}

double copyCycles(double bytes, Path path, const isa::Machine &machine) {
  return bytes / machine.bytesPerCycle[static_cast<int>(path)] +
         bytes / isa::L2LineBytes * machine.requestCycles;
}

double productCycles(const Op &nest, const isa::Machine &machine) {
  const Type &left = MatmulOp(matmulOf(nest)).left()->type;
  const llvm::ArrayRef<Sym> extent = NestOp(nest).extent();
  const double m = usualSize(extent.drop_back().back()), n = usualSize(extent.back());
  const double depthBytes = usualSize(left.valid.back()) * real(sizeOf(left.dtype));
  const double multiplying = std::ceil(m / isa::FractalLines) * std::ceil(n / isa::FractalLines) *
                             depthBytes / isa::BlockBytes * (left.dtype == DType::F32 ? 2 : 1);
  const double loaded = depthBytes * (m * std::ceil(n / TileColumns) + n * std::ceil(m / TileRows));
  return usualElements(extent.drop_back(2)) *
         (std::max(multiplying, copyCycles(loaded, Path::GmToL1, machine)) +
          copyCycles(m * n * sizeof(float), Path::L0cToGm, machine));
}

double operationCycles(const Op &op) {
  using enum OpKind;
  if (!op.has(trait::Expensive))
    return CheapOperationCycles;
  return llvm::is_contained({Div, Exp, Log, Sqrt, Rsqrt}, op.kind) ? CostlyOperationCycles : PolynomialCycles;
}

double vectorCycles(const Op &nest, const isa::Machine &machine) {
  double computing = 0, loading = 0, storing = 0;
  for (const Op *op : nest.body()) {
    const Type &type = (op->result && !op->has(trait::Reduces) ? op->result : op->operands[0])->type;
    const double elements =
        usualElements(op->has(trait::HasExtent) ? ExtentOp(op).extent() : llvm::ArrayRef(type.valid));
    const double bytes = elements * real(sizeOf(type.dtype));
    if (op->has(trait::Writes))
      storing += copyCycles(bytes, Path::UbToGm, machine);
    else if (op->has(trait::Strided))
      loading += copyCycles(bytes, Path::GmToUb, machine);
    else
      computing += elements * sizeof(float) / isa::RepeatBytes * operationCycles(*op);
  }
  return std::max({computing, loading, storing});
}

/// On one core.
double nestCycles(const Op &nest, const isa::Machine &machine) {
  return matmulOf(nest) ? productCycles(nest, machine) : vectorCycles(nest, machine);
}

} // namespace

double usualElements(llvm::ArrayRef<Sym> extent) {
  double elements = 1;
  for (Sym size : extent)
    elements *= usualSize(size);
  return elements;
}

double usualTrips(const Op &loop) {
  const Sym count = tripCount(loop);
  return real(std::max<int64_t>(count.constant().value_or(std::min(count.range().high, UsualTrips)), 0));
}

double usualCopies(Sym copies) { return real(std::max<int64_t>(copies.constant().value_or(UsualTrips), 1)); }

double cyclesInTask(Op &op, const Plan &plan, const isa::Machine &machine) {
  if (op.kind == OpKind::Nest) {
    const bool isHalved = plan.sides == Both && !matmulOf(op) && rowsPerHalf(op);
    return StartUpCycles + nestCycles(op, machine) / (isHalved ? HalvesPerTask : 1);
  }
  if (op.kind == OpKind::For)
    return cyclesOfTrips(op, usualTrips(op), plan, machine);
  double longest = 0;
  for (const Region &arm : op.regions)
    longest = std::max(longest, cyclesInTurns(arm, plan, machine));
  return longest;
}

double cyclesInTurns(const Region &region, const Plan &plan, const isa::Machine &machine) {
  double cycles = 0;
  Side last = Neither;
  for (Op *op : region) {
    const Side side = sidesIn(*op);
    if (side == Neither)
      continue;
    // On one side too, a nest waits for the stores of the one before it.
    cycles += cyclesInTask(*op, plan, machine) + (std::exchange(last, side) != side && plan.sides == Both
                                                      ? meetingCycles(machine)
                                                      : real(machine.gmLatency));
  }
  return cycles;
}

double cyclesOfTrips(const Op &loop, double count, const Plan &plan, const isa::Machine &machine) {
  const double alone = cyclesInTurns(loop.body(), plan, machine);
  const auto overlap = plan.overlaps.find(&loop);
  if (overlap == plan.overlaps.end() || count < 1)
    return count * alone;
  return alone + (count - 1) * overlap->second.cyclesPerTrip;
}

WaveCost::WaveCost(const Region &trip, const isa::Machine &machine) : machine(machine) { survey(trip, 1, 1); }

void WaveCost::survey(const Region &region, double inTurn, double abreast) {
  for (Op *op : region) {
    readsScalars |= op->kind == OpKind::LoadScalar;
    if (op->kind == OpKind::Nest) {
      const int cores = matmulOf(*op) ? machine.cubeCores : machine.vectorCores;
      calls.push_back({nestCycles(*op, machine), real(cores), inTurn, abreast});
      instances = std::max(instances, inTurn * abreast);
    } else if (isIndependentLoop(*op) && tripCount(*op).constant() >= machine.cubeCores) {
      // It has trips enough to be a task itself.
      const size_t first = calls.size();
      const double outside = instances;
      survey(op->body(), 1, usualTrips(*op));
      double cycles = 0;
      for (const Call &call : llvm::drop_begin(calls, first))
        cycles += call.inTurn * call.abreast * (call.cycles + meetingCycles(machine));
      calls.resize(first);
      calls.push_back(
          {cycles, real(sidesIn(*op) == Vector ? machine.vectorCores : machine.cubeCores), inTurn, abreast});
      instances = std::max(outside, inTurn * abreast);
    } else if (isIndependentLoop(*op)) {
      survey(op->body(), inTurn, abreast * usualTrips(*op));
    } else if (!op->regions.empty()) {
      survey(op->body(), inTurn * (op->kind == OpKind::For ? usualTrips(*op) : 1), abreast);
    }
  }
}

double WaveCost::cycles(double trips) const {
  const double together = std::min(std::max(DefaultStitchMax / instances, 1.0), trips);
  double batch = 0, dispatching = 0;
  for (const auto &[cycles, cores, inTurn, abreast] : calls) {
    // Each call fetches its arguments, and nothing overlaps its first load or its last store.
    const double latencies = meetingCycles(machine) * std::ceil(together * abreast / cores);
    const double working =
        std::max(std::min(cycles, ShortestPieceCycles), together * abreast * cycles / cores);
    batch += inTurn * (real(machine.barrierCycles) + latencies + working);
    dispatching += trips * inTurn * abreast * real(machine.hostCallCycles);
  }
  const double furtherLaunches = trips * instances / DefaultStitchMax + readsScalars;
  return trips / together * batch + dispatching + std::floor(furtherLaunches) * real(machine.launchCycles);
}

WholeCost::WholeCost(const Chain &chain, const isa::Machine &machine) : machine(machine) {
  for (const Op *nest : chain.nests()) {
    const int cores = matmulOf(*nest) ? machine.cubeCores : machine.vectorCores;
    Call &call = calls.emplace_back(Call{nestCycles(*nest, machine) / cores});
    for (const Access &access : accessesOf(*nest)) {
      const double bytes = usualElements(access.extent) * real(sizeOf(access.dtype));
      const bool isOwned = chain.owns(access.buffer);
      (isOwned ? call.temporaryBytes : call.otherBytes) += bytes;
      call.rereadBytes += isOwned && !access.isWrite ? bytes : 0;
      temporaryBytes += isOwned && access.isWrite ? bytes : 0;
      parameterBytes += matmulOf(*nest) && !access.isWrite && !access.buffer->definer ? bytes : 0;
    }
  }
}

/// Each nest of a strip waits for its first load and its last store, and is too short to hide either.
double WholeCost::waitsInTask(double strips) const {
  return std::max(strips / machine.cubeCores, 1.0) * 2 * real(std::ssize(calls)) * meetingCycles(machine);
}

double WholeCost::cycles(double scale, double copies) const {
  const bool spills = scale * temporaryBytes > real(machine.l2Bytes) / 2;
  double total = 0;
  for (const auto &[cycles, ownBytes, otherBytes, rereadBytes] : calls)
    total += real(machine.barrierCycles) + copies * meetingCycles(machine) +
             (copies - 1) * real(machine.hostCallCycles) +
             scale * std::max(cycles, spills ? (2 * rereadBytes + otherBytes) / machine.gmBytesPerCycle
                                             : ownBytes / machine.l2BytesPerCycle);
  return total;
}

} // namespace ptoc::ascend
