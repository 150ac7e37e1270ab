#pragma once

// What is decided about a task before its code is built.

#include "IR/Builder.h"
#include "Target/Ascend/Isa/Machine.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

namespace ptoc::ascend {

/// A bound above this is that of an element type, and says nothing of how large a size will be.
inline constexpr int64_t LargestTellingBound = 1 << 20;

/// A set of the two sides.
enum Side : uint8_t { Neither = 0, Cube = 1, Vector = 2, Both = 3 };

/// The sides that run the nests in `op`.
Side sidesIn(Op &op);
void forEachNest(Op &op, llvm::function_ref<void(Op &)> visit);

struct BufferPlan {
  uint8_t users = Neither, writers = Neither;
  /// One vector core may touch what the other writes. No flag joins those two, so the order has to pass
  /// through the cube core.
  bool crossesHalves = false;
  std::optional<Sym> slotBytes; ///< If the buffer is private to a trip.
  int64_t slots = 1;            ///< More in a ring, where several trips are under way at once.

  bool isHandedOver() const { return users == Both && writers != Neither; }
  /// How often the sides must meet between two conflicting uses of the buffer.
  int meetingsBetween(Side first, Side second) const {
    if (first != second)
      return 1;
    return first == Vector && crossesHalves ? 2 : 0;
  }
};

/// A loop whose trips overlap. Time goes in ticks: each starts with an `await` and ends with a `signal`. Trip
/// `i` does a piece of work in the tick `tickOf[work] + i * ticksPerTrip`.
struct Overlap {
  llvm::DenseMap<const Op *, int> tickOf;
  int ticksPerTrip = 1;
  /// A tick waits for the other side's tick this far back. With 2, a side's pipes never drain.
  int lag = 2;
  int lastTick = 0;
  double cyclesPerTrip = 0; ///< An estimate.
};

/// The most bytes that a temporary takes in any trip of `loop`, if that is known outside the loop.
std::optional<Sym> bytesOutside(const Op &alloc, Op &loop);

struct Plan {
  /// `trips` is the loop over the trips of one group, or of one core if the task has a single side.
  explicit Plan(Op &trips);

  /// Whether a loop or a branch has conflicts inside it that only a meeting of the sides can order.
  bool meetsWithin(Op &op) const;
  void dropOverlaps();
  /// Of one group.
  Sym privateBytes() const;

  Side sides;
  llvm::MapVector<Value *, BufferPlan> buffers;
  llvm::DenseMap<const Op *, Overlap> overlaps; ///< By loop.
};

/// The rows (positions on axis 0) of a vector nest that go to each half; none if the first half runs it all.
std::optional<Sym> rowsPerHalf(const Op &nest);

/// Lets the trips of `loop` overlap if that gains, and sizes the rings of its temporaries for that.
void tryToOverlap(Op &loop, Plan &plan, int mostLag, const isa::Machine &machine);

struct SideContext {
  const Plan &plan;
  const llvm::DenseMap<const Value *, Value *> &homes; ///< For each private buffer, the slots of all groups.
  Sym group;
  std::optional<Sym> half; ///< In a mixed task.
  bool meetsAfterEachNest = false;
};
/// Builds one side of the loop `trips`.
void buildSide(const Builder &builder, Side side, Op &trips, const SideContext &context);

} // namespace ptoc::ascend
