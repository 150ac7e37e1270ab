#include "Passes/Nest/BatchTrips.h"

#include "IR/Cloner.h"
#include "IR/OpViews.h"
#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Nest/Tasks.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Passes/Tensor/Expand.h"
#include "Support/SizeLimit.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

/// Fewer would not repay the second copy of the loop's code.
constexpr int64_t FewestTripsInBatch = 4, FewestNests = 3;
/// A temporary may be read as any element type.
constexpr int64_t WidestElement = 8;

/// Finds the leading trips of a loop in which no size is cut short by the end of a tensor.
class WholeTrips {
public:
  explicit WholeTrips(Op &loop) : count(max(tripCount(loop), 0)), loop(loop), inside(loop) {}

  /// `scalar` as it is in those trips. A minimum of a constant and of what shrinks with the index is that
  /// constant, which may leave fewer of them.
  Sym settled(Sym scalar) {
    return substitute(scalar, [&](Sym atom) -> std::optional<Sym> {
      const int64_t most = atom.range().high;
      if (!atom.isApply(ScalarOp::Min) || !inside.affects(atom) || inside.affects(atom, *loop.variable) ||
          most <= 0 || most > INT32_MAX)
        return std::nullopt;
      const std::optional<Sym> trips = tripsReaching(atom, most);
      if (!trips)
        return std::nullopt;
      count = min(count, max(*trips, 0));
      return most;
    });
  }

  Sym count;

private:
  /// How many trips pass before `scalar` falls below `least`.
  std::optional<Sym> tripsReaching(Sym scalar, int64_t least) const {
    if (provablyLessOrEqual(least, scalar))
      return count;
    if (scalar.isApply(ScalarOp::Min) && scalar.constantWord() == 0) {
      const std::optional<Sym> first = tripsReaching(scalar.lhs(), least),
                               second = tripsReaching(scalar.rhs(), least);
      return first && second ? std::optional(min(*first, *second)) : std::nullopt;
    }
    const Sym index = *loop.variable, surplus = replaced(scalar, index, ForOp(loop).start()) - least;
    const Sym loss = scalar - replaced(scalar, index, index + ForOp(loop).step());
    return loss.constant() > 0 && provablyFits(surplus) ? std::optional(floorDiv(surplus, loss) + 1)
                                                        : std::nullopt;
  }

  Op &loop;
  Definitions inside;
};

class Batcher {
public:
  /// `loop` counts its trips from 0, and has no checks.
  Batcher(Op &loop, int64_t mostBytes) : loop(loop), index(*loop.variable), inside(loop), uses(loop) {
    int64_t bytes = 1, nests = 0;
    for (Op *op : loop.body()) {
      if (op->kind == OpKind::Alloc || (op->kind == OpKind::Nest && BufferUses(*op).written.empty()))
        continue;
      walk({op}, [&](const Op &each) { nests += each.kind == OpKind::Nest; });
      if (!canBatch(*op)) {
        inTurn.push_back(op);
        continue;
      }
      batched.push_back(op);
      for (Value *buffer : BufferUses(*op).all)
        if (inside.contains(buffer) && pitches.try_emplace(buffer, pitchOf(*buffer)).second)
          bytes += pitchOf(*buffer);
    }
    if (std::ssize(batched) >= std::max(FewestNests, nests / 2))
      tripsInBatch = mostBytes / bytes;
  }

  /// The trips from `first` on, of which there are `count`.
  void build(const Builder &builder, Sym first, Sym count) const {
    Cloner cloner;
    cloner.map(index, first);
    for (const auto &[buffer, pitch] : pitches)
      cloner.map(buffer, builder.like(*buffer->definer)
                             .alloc(buffer->type.dtype, {count, pitch / sizeOf(buffer->type.dtype)}));
    for (const Op *op : batched) {
      Op &copy = *cloner.clone(builder, *op);
      if (op->kind == OpKind::Sort) {
        copy.set(attr::lines(SortOp(op).lines() * count));
        continue;
      }
      Syms strides;
      for (const Op *access : op->body())
        if (access->has(trait::Strided))
          strides.push_back(strideOf(*access));
      addOuterAxis(copy, count, strides);
    }
    Op *rest = builder.loop("trip", 0, count);
    rest->set(attr::independent(ForOp(loop).independent()));
    cloner.map(index, first + *rest->variable);
    for (const Op *op : loop.body())
      if (op->kind == OpKind::Alloc ? !pitches.contains(op->result) : llvm::is_contained(inTurn, op))
        cloner.clone(builder.into(rest->body()), *op);
    for (const auto &[buffer, pitch] : pitches)
      walk(rest->body(), [&, home = cloner(buffer), pitch = pitch](Op &op) {
        if (llvm::is_contained(op.operands, home))
          op.set(attr::offset(*op.get(attr::offset) + *rest->variable * (pitch / sizeOf(dtypeOf(op)))));
      });
  }

  int64_t tripsInBatch = 0;

private:
  static DType dtypeOf(const Op &access) {
    return access.has(trait::Strided) ? (access.result ? access.result : access.operands[0])->type.dtype
                                      : *access.get(attr::dtype);
  }
  static int64_t pitchOf(const Value &buffer) {
    return roundUp(*buffer.type.bytes().constant(), WidestElement);
  }

  /// From one trip to the next.
  Sym strideOf(const Op &access) const {
    const Sym offset = StridedOp(access).offset();
    Value *buffer = StridedOp(access).buffer();
    return inside.contains(buffer) ? pitchOf(*buffer) / sizeOf(dtypeOf(access))
                                   : replaced(offset, index, index + 1) - offset;
  }

  bool canMoveAhead(Op &op) const {
    const BufferUses own(op);
    for (Value *buffer : own.all)
      if (inside.contains(buffer) ? !buffer->type.bytes().isConstant() || isPaged(buffer)
                                  : uses.written.contains(buffer) && !ForOp(loop).independent())
        return false;
    return llvm::none_of(inTurn, [&](Op *earlier) { return BufferUses(*earlier).conflictsWith(own); });
  }

  bool isPaged(const Value *buffer) const {
    bool found = false;
    walk(loop.body(), [&](const Op &op) {
      found |= op.kind == OpKind::LoadPaged && llvm::is_contained(op.operands, buffer);
    });
    return found;
  }

  bool differsOnlyInOffset(Op &op) const {
    bool holds = true;
    for (const Attr &given : op.attrs)
      for (Sym scalar : given.scalars)
        holds &= !inside.affects(scalar, given.is(attr::offset) ? index : Sym());
    if (op.result)
      holds &= llvm::none_of(op.result->type.valid, [&](Sym size) { return inside.affects(size); });
    if (!holds || !op.has(trait::Strided))
      return holds;
    if (inside.contains(StridedOp(op).buffer()))
      return !inside.affects(StridedOp(op).offset());
    const Sym stride = strideOf(op);
    return !inside.affects(stride) && provablyNonNegative(stride) && (stride != 0 || !op.has(trait::Writes));
  }

  bool canBatch(Op &op) const {
    if ((op.kind != OpKind::Nest && op.kind != OpKind::Sort) || !canMoveAhead(op))
      return false;
    if (op.kind == OpKind::Sort) {
      const SortOp sort(op);
      const Value *buffer = op.operands[0];
      return inside.contains(buffer) && sort.offset() == 0 && !inside.affects(sort.count()) &&
             sort.lines() * sort.length() * SortPitch * sizeOf(sort.dtype()) == pitchOf(*buffer);
    }
    // A hint says how its author wants the nest cut.
    bool holds = op.hint.empty() && std::ssize(NestOp(op).extent()) <= MaxRank;
    walk({&op}, [&](Op &each) { holds &= !each.cubeHint && differsOnlyInOffset(each); });
    return holds;
  }

  Op &loop;
  Sym index;
  Definitions inside;
  BufferUses uses;
  Region batched, inTurn;
  llvm::MapVector<Value *, int64_t> pitches; ///< The bytes that each trip has of a temporary.
};

} // namespace

Op *batchTrips(const Builder &builder, Op &loop, const TargetModel &target, int64_t mostBytes) {
  Function &kernel = builder.function();
  bool isSequenced = false;
  walk(loop.body(), [&](const Op &op) { isSequenced |= op.has(trait::Sequenced); });
  if (isSequenced || tripCount(loop).range().high < FewestTripsInBatch || !provablyFits(tripCount(loop)))
    return nullptr;
  const std::optional<Region> checks = checksOf(kernel, loop);
  if (!checks)
    return nullptr;

  Region scratch;
  Op &settled = *Cloner().clone(builder.into(scratch), loop);
  WholeTrips whole(settled);
  for (Op *op : settled.body())
    if (op->kind == OpKind::Nest || op->kind == OpKind::Sort || op->kind == OpKind::Alloc)
      walk({op}, [&](Op &each) { forEachSym(each, [&](Sym &scalar) { scalar = whole.settled(scalar); }); });
  Op &counted = *builder.into(scratch).loop("trip", 0, whole.count);
  counted.set(attr::independent(ForOp(loop).independent()));
  counted.body() = cloneTrip(kernel, settled, {&settled}, {*counted.variable});
  // With sizes that are constant, more nests fuse.
  fuseNests(counted.body(), target);

  const Batcher batcher(counted, mostBytes);
  if (batcher.tripsInBatch < FewestTripsInBatch || whole.count.range().high < FewestTripsInBatch)
    return nullptr;
  const Sym end = ForOp(loop).start() + whole.count * ForOp(loop).step();
  for (const Op *op : *checks) {
    Op shortened = *op;
    shortened.set(attr::stop(min(end, ForOp(loop).stop())));
    Cloner().clone(builder, shortened);
  }
  Op *batches = builder.loop("first", 0, whole.count, batcher.tripsInBatch);
  const Sym first = *batches->variable;
  batcher.build(builder.into(batches->body()), first, max(min(batcher.tripsInBatch, whole.count - first), 1));
  if (whole.count != max(tripCount(loop), 0)) {
    Op rest = loop;
    rest.set(attr::start(end));
    Cloner().clone(builder, rest);
  }
  return batches;
}

} // namespace ptoc
