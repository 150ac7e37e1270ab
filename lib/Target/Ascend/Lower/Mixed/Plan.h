#pragma once

// What is decided about a mixed task before its two sides are built.

#include "IR/Builder.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

namespace ptoc::ascend {

/// A set of the two sides.
enum Side : uint8_t { Neither = 0, Cube = 1, Vector = 2, Both = 3 };

/// The sides that run the nests in `op`.
Side sidesIn(Op &op);

/// The rounds from one stage of a trip to its next. With 2, a side waits only for what the other finished a
/// whole round ago, so its pipes never drain.
inline constexpr int StageLag = 2;

/// A loop whose trips overlap. In round `r`, stage `s` works on trip `r - StageLag * s`.
struct Stages {
  llvm::DenseMap<const Op *, int> ofNest;
  int count = 0;
};

struct BufferPlan {
  uint8_t users = Neither, writers = Neither;
  int64_t slotBytes = 0; ///< Not 0 if the buffer is private to a trip.
  int64_t slots = 1;     ///< More in a ring, where several trips are under way at once.

  bool isHandedOver() const { return users == Both && writers != Neither; }
};

struct Plan {
  explicit Plan(Op &trips);

  int64_t privateBytes() const;

  llvm::MapVector<Value *, BufferPlan> buffers;
  llvm::DenseMap<const Op *, Stages> pipelines;

private:
  void tryToPipeline(Op &loop);
};

/// The rows (positions on axis 0) of a vector nest that go to each lane; none if the first lane runs it all.
std::optional<int64_t> rowsPerLane(const Op &nest);

/// Nothing orders one lane with the other. This proves that neither touches what the other writes, in the
/// perfectly nested independent `loops`.
bool lanesKeepApart(llvm::ArrayRef<Op *> loops);

/// Builds one side of the loop `trips`. `homes` has, for each private buffer, the slots of all groups.
struct SideContext {
  const Plan &plan;
  const llvm::DenseMap<const Value *, Value *> &homes;
  Sym group, lane;
};
void buildSide(const Builder &builder, Side side, Op &trips, const SideContext &context);

} // namespace ptoc::ascend
