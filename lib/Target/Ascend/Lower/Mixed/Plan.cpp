#include "Target/Ascend/Lower/Mixed/Plan.h"

#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

Side sideOf(const Op &nest) { return matmulOf(nest) ? Cube : Vector; }

int64_t nestsIn(Op &op) {
  int64_t count = 0;
  forEachNest(op, [&](const Op &) { ++count; });
  return count;
}

/// At least `size`, in terms that `inside` does not change.
std::optional<Sym> boundOutside(Sym size, const Definitions &inside) {
  // Only a temporary of a constant size can stay on chip, and a larger one would not fit there.
  constexpr int64_t MostOnChip = 1 << 16;
  const int64_t most = std::max<int64_t>(size.range().high, 0);
  if (most > MostOnChip && !inside.affects(size))
    return size;
  if (most <= LargestTellingBound)
    return most;
  if (!size.isApply(ScalarOp::Min) && !size.isApply(ScalarOp::Max))
    return std::nullopt;
  const std::optional<Sym> first = boundOutside(size.lhs(), inside),
                           second = boundOutside(size.rhs(), inside);
  if (first && second)
    return size.withOperands(*first, *second);
  if (size.isApply(ScalarOp::Max))
    return std::nullopt;
  return first ? first : second;
}

/// Two accesses keep the halves apart if one byte divides the halves in both, or if they never meet.
class HalfTest {
public:
  HalfTest(Op &trips, Plan &plan) : trips(trips), inside(trips), plan(plan) {}

  void run() {
    examine(trips.body(), true);
    for (const auto &[buffer, all] : sightings)
      for (const Sighting &a : all)
        for (const Sighting &b : all)
          plan.buffers[buffer].crossesHalves |= a.access.isWrite && mayCross(a, b);
  }

private:
  struct Sighting {
    const Op *nest;
    Access access;
    std::optional<Sym> divide; ///< None if the first half has it all.
    bool isSteady;             ///< The divide is a true one, and stays where it is.
    bool recurs;               ///< Another run of the nest may touch the same elements.
    bool isFixed;              ///< It touches the same elements in every run.
  };

  static bool mayCross(const Sighting &a, const Sighting &b) {
    if ((a.isSteady && b.isSteady && a.divide == b.divide) || (a.nest == b.nest && !a.recurs))
      return false;
    return !(a.isFixed && b.isFixed && provablyDisjoint(a.access, b.access));
  }

  /// `isParallel`: every loop between the trip and `region` is independent.
  void examine(const Region &region, bool isParallel) {
    for (const Op *op : region) {
      if (op->kind != OpKind::Nest) {
        for (const Region &nested : op->regions)
          examine(nested, isParallel && (op->kind != OpKind::For || isIndependentLoop(*op)));
      } else if (sideOf(*op) == Vector) {
        for (const Access &access : accessesOf(*op))
          examine(access, *op, isParallel);
      }
    }
  }

  void examine(const Access &access, const Op &nest, bool isParallel) {
    const bool isPrivate = inside.contains(access.buffer);
    std::optional<Sym> divide;
    bool isSteady = true;
    if (const std::optional<Sym> rows = rowsPerHalf(nest)) {
      Sym rowSpan = 1;
      for (auto [stride, extent] : llvm::drop_begin(llvm::zip(access.strides, access.extent)))
        rowSpan = rowSpan + stride * (extent - 1);
      divide = (access.offset + access.strides[0] * *rows) * sizeOf(access.dtype);
      // It may move only from one independent trip to another. A private buffer serves them all.
      const bool moves = isPrivate ? inside.affects(*divide) : !isParallel && movesWithinTrip(*divide);
      isSteady = !moves && provablyLessOrEqual(rowSpan, access.strides[0]);
    }
    const auto varies = [&](Sym scalar) { return inside.affects(scalar); };
    const bool mayReadGaps = !access.isWrite && access.strides.back() != 0 && access.strides.back() != 1;
    const bool isFixed = !varies(access.offset) && llvm::none_of(access.extent, varies) &&
                         llvm::none_of(access.strides, varies) && !mayReadGaps;
    sightings[access.buffer].push_back({&nest, access, divide, isSteady, isPrivate || !isParallel, isFixed});
  }

  /// What the trip's own body defines keeps its value throughout the trip.
  bool movesWithinTrip(Sym scalar) const {
    return llvm::any_of(trips.body(),
                        [&](Op *op) { return !op->regions.empty() && Definitions(*op).affects(scalar); });
  }

  const Op &trips;
  Definitions inside;
  Plan &plan;
  llvm::MapVector<Value *, std::vector<Sighting>> sightings;
};

} // namespace

void forEachNest(Op &op, llvm::function_ref<void(Op &)> visit) {
  walk({&op}, [&](Op &nested) {
    if (nested.kind == OpKind::Nest)
      visit(nested);
  });
}

Side sidesIn(Op &op) {
  int sides = Neither;
  forEachNest(op, [&](const Op &nest) { sides |= sideOf(nest); });
  return static_cast<Side>(sides);
}

std::optional<Sym> rowsPerHalf(const Op &nest) {
  const Sym rows = NestOp(nest).extent()[0];
  if (rows.range().high <= HalvesPerTask || sweptAxisOf(nest) == 0)
    return std::nullopt;
  return ceilDiv(rows.range().high <= LargestTellingBound ? rows.range().high : rows, HalvesPerTask);
}

std::optional<Sym> bytesOutside(const Op &alloc, Op &loop) {
  const Definitions inside(loop);
  Sym bytes = sizeOf(alloc.result->type.dtype);
  for (Sym size : alloc.result->type.shape) {
    const std::optional<Sym> bound = boundOutside(size, inside);
    if (!bound)
      return std::nullopt;
    bytes = bytes * *bound;
  }
  return bytes;
}

Plan::Plan(Op &trips) : sides(sidesIn(trips)) {
  forEachNest(trips, [&](Op &nest) {
    const BufferUses uses(nest);
    for (Value *buffer : uses.all)
      buffers[buffer].users |= sideOf(nest);
    for (Value *buffer : uses.written)
      buffers[buffer].writers |= sideOf(nest);
  });
  walk(trips.body(), [&](const Op &op) {
    if (op.kind == OpKind::Alloc)
      buffers[op.result].slotBytes =
          ceilDiv(max(bytesOutside(op, trips).value(), 1), isa::L2LineBytes) * isa::L2LineBytes;
  });
  if (sides == Both)
    HalfTest(trips, *this).run();
}

bool Plan::meetsWithin(Op &op) const {
  if (op.kind == OpKind::Nest || op.regions.empty())
    return false;
  if (sidesIn(op) != Vector)
    return sidesIn(op) == Both;
  bool repeats = false;
  walk({&op}, [&](const Op &nested) { repeats |= nested.kind == OpKind::For; });
  const auto crosses = [&](Value *buffer) { return buffers.lookup(buffer).crossesHalves; };
  return (repeats || nestsIn(op) > 1) && llvm::any_of(BufferUses(op).written, crosses);
}

void Plan::dropOverlaps() {
  overlaps.clear();
  for (BufferPlan &buffer : llvm::make_second_range(buffers))
    buffer.slots = 1;
}

Sym Plan::privateBytes() const {
  Sym bytes = 0;
  for (const BufferPlan &plan : llvm::make_second_range(buffers))
    bytes = bytes + plan.slotBytes.value_or(0) * plan.slots;
  return bytes;
}

} // namespace ptoc::ascend
