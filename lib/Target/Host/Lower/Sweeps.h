#pragma once

#include "Target/Host/Lower/Uses.h"

#include <array>

namespace ptoc::host {

/// The elements that an operation visits.
struct Domain {
  std::array<Sym, 2> extent;

  /// Vectors lie along the rows, except that a single column is walked as if it were a row.
  int laneAxis() const { return extent[1] == 1 && extent[0] != 1 ? 0 : 1; }
  Sym rows() const { return extent[1 - laneAxis()]; }
  Sym cols() const { return extent[laneAxis()]; }
  bool operator==(const Domain &) const = default;
};

Domain domainOf(const Type &tile);
/// For a reduction, that of its operand.
Domain domainOf(const Op &op);

/// One loop nest. Its operations hand their results to one another in registers.
struct Sweep {
  Domain domain;
  std::vector<const Op *> ops;
};

struct SweepPlan {
  std::vector<Sweep> sweeps;
  // The results that need a tile of scratch.
  std::vector<const Value *> usedAfterwards, usedBetweenSweeps;
};

/// Orders straight-line tile operations into as few sweeps as their dependences allow.
SweepPlan planSweeps(llvm::ArrayRef<const Op *> ops, const Uses &uses);

/// Whether `op` is a load that is copied to scratch by transposing squares, before its sweep starts.
bool isTransposingLoad(const Op &op);

} // namespace ptoc::host
