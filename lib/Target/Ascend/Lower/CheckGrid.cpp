// Spreads a nest of loops that only check over the trips of a grid. The innermost of them is cut into pieces,
// and each trip runs one piece for one index of the others:
//
//   for $b stop=3 {                        grid $trip count=3*16 {
//     for $i stop=4096 {                     for $i start=256*($trip % 16) stop=256*($trip % 16) + 256 {
//       load_scalar $x, %ids ...      =>       load_scalar $x, %ids offset=4096*($trip // 16) + $i
//       check ...                              check ...
#include "Target/Ascend/Lower/CheckGrid.h"

#include "IR/Cloner.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// A core reads this many indices with one miss of its cache, so a shorter piece would end no sooner.
constexpr int64_t LeastPlainTripsPerPiece = 16;

bool isLoop(const Op *op) { return op->kind == OpKind::For; }

/// The loop or the one-armed branch that `ops` end with, if no other loop stands beside it.
Op *tailOf(llvm::ArrayRef<Op *> ops) {
  if (ops.empty() || llvm::any_of(ops.drop_back(), isLoop))
    return nullptr;
  Op *last = ops.back();
  return isLoop(last) || (last->kind == OpKind::If && last->regions[1].empty()) ? last : nullptr;
}

Sym spanOf(const Op &loop) { return ForOp(loop).stop() - ForOp(loop).start(); }
/// At least 1, since the checks ahead of an empty loop must still be made.
Sym tripsOf(const Op &loop) { return floorDiv(max(spanOf(loop), 1) - 1, ForOp(loop).step()) + 1; }

class GridBuilder {
public:
  GridBuilder(llvm::ArrayRef<Op *> statements, const DeviceScalars &scalars)
      : statements(statements), scalars(scalars) {
    if (Op *outermost = tailOf(statements))
      findSpreadLoops(*outermost);
  }

  void build(const Builder &builder, int64_t cores) {
    Syms counts;
    for (const Op *loop : loops)
      counts.push_back(tripsOf(*loop));
    if (!loops.empty()) {
      const Sym trips = counts.pop_back_val();
      const int64_t least = llvm::any_of(loops.back()->body(), isLoop) ? 1 : LeastPlainTripsPerPiece;
      const Sym pieces = min(max(floorDiv(cores, product(counts)), 1), floorDiv(trips - 1, least) + 1);
      tripsPerPiece = floorDiv(trips - 1, pieces) + 1;
      counts.push_back(pieces);
    }
    Op *grid =
        builder.binder(OpKind::Grid, "trip", {}, {attr::count(product(counts)), attr::core(Core::Vector)});
    position = delinearize(*grid->variable, counts);
    for (Op *op : statements) {
      defineScalarsOf(builder.into(grid->body()), op);
      copy(builder.into(grid->body()), *op);
    }
    for (Value *buffer : BufferUses(*grid).all)
      builder.into(grid->regions[1]).op(OpKind::Touch, {buffer}, {attr::write(false)});
  }

private:
  /// Those whose number of trips the control program knows.
  void findSpreadLoops(Op &outermost) {
    const Definitions inside(outermost);
    Sym outerTrips = 1;
    for (Op *op = &outermost; op && provablyFits(outerTrips); op = tailOf(op->body())) {
      if (!isLoop(op))
        continue;
      bool isKnown = provablyFits(spanOf(*op)) && provablyPositive(ForOp(op).step());
      if (isKnown) {
        isKnown = !inside.affects(tripsOf(*op));
        forEachVariable(tripsOf(*op),
                        [&](Sym variable) { isKnown &= !scalars.contains(variable.identity()); });
      }
      if (!isKnown)
        return;
      loops.push_back(op);
      outerTrips = outerTrips * tripsOf(*op);
    }
  }

  /// A scalar is read just before its first use, and so after every check that came before it.
  void defineScalarsOf(const Builder &builder, Op *user) {
    walk({user}, [&](Op &op) {
      forEachSym(op, [&](Sym &scalar) {
        forEachVariable(scalar, [&](Sym variable) {
          Op *definition = scalars.lookup(variable.identity());
          if (!definition || !defined.insert(definition).second)
            return;
          defineScalarsOf(builder, definition);
          copy(builder, *definition);
        });
      });
    });
  }

  void copy(const Builder &outer, const Op &op) {
    const Builder builder = outer.like(op);
    if (llvm::is_contained(loops, &op))
      return copySpread(builder, op);
    if (op.kind == OpKind::LoadScalar)
      guard(builder, op);
    Op shell = op;
    llvm::for_each(shell.regions, [](Region &nested) { nested.clear(); });
    Op *twin = cloner.clone(builder, shell);
    bool isRead = op.kind == OpKind::LoadScalar;
    forEachSym(*twin, [&](Sym &scalar) { isRead |= dependsOnReads(scalar); });
    if (isRead && twin->variable)
      fromReads.insert(twin->variable->identity());
    for (auto [nested, nestedTwin] : llvm::zip(op.regions, twin->regions))
      copy(builder.into(nestedTwin), nested);
  }

  void copy(const Builder &builder, const Region &region) {
    for (const Op *op : region)
      copy(builder, *op);
  }

  void copySpread(Builder builder, const Op &loop) {
    const Sym at = position[llvm::find(loops, &loop) - loops.begin()];
    const Sym start = cloner(ForOp(loop).start()), stop = cloner(ForOp(loop).stop()),
              step = cloner(ForOp(loop).step());
    Sym index = start + at * step;
    if (&loop == loops.back()) {
      const Sym first = at * tripsPerPiece * step;
      Op *piece = builder.loop(loop.variable->name().split('.').first, start + first,
                               start + min(stop - start, first + tripsPerPiece * step), step);
      index = *piece->variable;
      builder = builder.into(piece->body());
    } else if (!provablyLess(start, stop)) {
      builder = builder.into(builder.branch(lessThan(start, stop))->body());
    }
    if (dependsOnReads(start))
      forEachVariable(index, [&](Sym variable) { fromReads.insert(variable.identity()); });
    cloner.map(*loop.variable, index);
    copy(builder, loop.body());
  }

  bool dependsOnReads(Sym scalar) const {
    bool depends = false;
    forEachVariable(scalar, [&](Sym variable) { depends |= fromReads.contains(variable.identity()); });
    return depends;
  }

  /// The check that makes a read safe may be in an earlier grid, and both may run in one wave. That grid's
  /// error is the one reported, so this check only has to keep the core inside the buffer.
  void guard(const Builder &builder, const Op &op) const {
    const LoadScalarOp read(op);
    const Sym offset = cloner(read.offset());
    const Sym elements = floorDiv(read.buffer()->type.bytes(), sizeOf(read.dtype()));
    if (dependsOnReads(offset))
      builder.check(logicalAnd(lessOrEqual(0, offset), lessThan(offset, elements)), ErrorCode::ViewOutOfRange,
                    "an element is read from outside its tensor");
  }

  llvm::ArrayRef<Op *> statements;
  const DeviceScalars &scalars;
  std::vector<const Op *> loops; ///< The spread ones, outermost first.
  Syms position;                 ///< Of the grid's trip: in each of those, and for the last its piece.
  Sym tripsPerPiece;
  Cloner cloner;
  llvm::DenseSet<const Op *> defined;
  llvm::DenseSet<const SymNode *> fromReads; ///< The grid's variables that depend on what it reads.
};

} // namespace

void buildCheckGrid(const Builder &builder, llvm::ArrayRef<Op *> statements, const DeviceScalars &scalars,
                    int64_t cores) {
  GridBuilder(statements, scalars).build(builder, cores);
}

} // namespace ptoc::ascend
