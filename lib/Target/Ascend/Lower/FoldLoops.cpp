// fold-loops: makes an independent loop around one vector nest an axis of that nest. `tile` can then cut all
// of the work at once, and not one trip's share at a time.
//
//   for $t stop=$T independent=1 {
//     nest extent=[256] {                        nest extent=[$T, 256] {
//       load %x offset=256*$t strides=[1]   =>     load %x offset=0 strides=[256, 1]
//       load %g offset=0 strides=[1]               load %g offset=0 strides=[0, 1]
//       ...                                        ...
//     }                                          }
//   }
//
// If each trip carries on along an axis where the last one stopped, that axis grows, and none is added.
#include "Target/Ascend/Lower/FoldLoops.h"

#include "Passes/Nest/Access.h"
#include "Passes/Nest/Nest.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc {
namespace {

/// The vector nest of a loop that touches no memory otherwise; else null.
Op *onlyNestOf(const Op &loop) {
  Region work;
  llvm::copy_if(loop.body(), std::back_inserter(work), [](Op *op) {
    bool isSequenced = false;
    walk({op}, [&](const Op &each) { isSequenced |= each.has(trait::Sequenced); });
    return isSequenced || !BufferUses(*op).all.empty();
  });
  return work.size() == 1 && work[0]->kind == OpKind::Nest && !matmulOf(*work[0]) ? work[0] : nullptr;
}

class LoopFolder {
public:
  LoopFolder(Program &program, Op &loop, Op &nest)
      : program(program), loop(loop), nest(nest), inside(loop), extent(NestOp(nest).extent()),
        accesses(accessesOf(nest)), trips(max(tripCount(loop), 0)) {}

  bool run() {
    for (const Access &access : accesses) {
      const std::optional<Sym> stride = growthOf(access.offset);
      if (!stride || !provablyNonNegative(*stride) || (access.isWrite && *stride == 0))
        return false;
      strides.push_back(*stride);
    }
    const auto axes = llvm::seq(static_cast<int>(extent.size()));
    if (llvm::any_of(axes, [&](int axis) { return tryToLengthen(axis); }))
      return true;
    if (dependsOnTrip(std::nullopt))
      return false;
    addAxis();
    return true;
  }

private:
  /// What `scalar` gains with each trip, if that is always the same.
  std::optional<Sym> growthOf(Sym scalar) const {
    const Sym index = *loop.variable, growth = replaced(scalar, index, index + ForOp(loop).step()) - scalar;
    return inside.affects(growth) || inside.affects(scalar, index) ? std::nullopt : std::optional(growth);
  }
  Sym atFirstTrip(Sym scalar) const { return replaced(scalar, *loop.variable, ForOp(loop).start()); }

  /// Apart from its offsets, and its extent along `freeAxis`.
  bool dependsOnTrip(std::optional<int> freeAxis) const {
    bool depends = false;
    walk({&nest}, [&](const Op &op) {
      const auto examine = [&](llvm::ArrayRef<Sym> list, bool isExtent) {
        for (auto [axis, scalar] : llvm::enumerate(list))
          depends |= !(isExtent && static_cast<int>(axis) == freeAxis) && inside.affects(scalar);
      };
      for (const Attr &attr : op.attrs)
        if (!attr.is(attr::offset))
          examine(attr.scalars, attr.is(attr::extent));
    });
    return depends;
  }

  /// For an extent of `piece` in each trip, or of `min(piece, what is left)`: that piece, and the total.
  std::optional<std::pair<Sym, Sym>> piecesOf(Sym size) const {
    if (!inside.affects(size))
      return std::pair(size, size * trips);
    if (!size.isApply(ScalarOp::Min))
      return std::nullopt;
    const bool isFirst = inside.affects(size.rhs());
    const Sym piece = isFirst ? size.lhs() : size.rhs(), left = isFirst ? size.rhs() : size.lhs();
    if (growthOf(left) != -piece)
      return std::nullopt;
    return std::pair(piece, max(min(atFirstTrip(left), piece * trips), 0));
  }

  /// Succeeds if each trip carries on along `axis` where the last one stopped.
  bool tryToLengthen(int axis) {
    const auto pieces = piecesOf(extent[axis]);
    if (!pieces || extent[axis] == 1 || isSingledOut(nest, axis) || dependsOnTrip(axis))
      return false;
    for (auto [access, stride] : llvm::zip(accesses, strides))
      if (stride != access.strides[axis] * pieces->first)
        return false;
    walk({&nest}, [&](Op &op) {
      forEachExtent(op, [&](Syms &sizes) { sizes[axis] = sizes[axis] == 1 ? 1 : pieces->second; });
    });
    for (const Access &access : accesses)
      access.op->set(attr::offset(atFirstTrip(access.offset)));
    return true;
  }

  void addAxis() {
    addOuterAxis(nest, trips, strides);
    if (nest.hint.size() == extent.size()) {
      std::vector<int64_t> hint{1};
      llvm::append_range(hint, nest.hint.take_front(NestOp(nest).extent().size() - 1));
      nest.hint = program.saveHint(std::move(hint));
    }
    for (const Access &access : accesses)
      access.op->set(attr::offset(atFirstTrip(access.offset)));
  }

  Program &program;
  Op &loop, &nest;
  Definitions inside;
  Syms extent;
  std::vector<Access> accesses;
  Sym trips;
  Syms strides; ///< Of each access, from one trip to the next.
};

} // namespace

void foldLoops(Program &program, Function &kernel) {
  walkRegions(kernel.body, [&](Region &region) {
    for (Op *op : std::exchange(region, {})) {
      const bool repeats = isIndependentLoop(*op) && tripCount(*op).range().high > 1;
      Op *nest = repeats ? onlyNestOf(*op) : nullptr;
      if (!nest || !LoopFolder(program, *op, *nest).run()) {
        region.push_back(op);
        continue;
      }
      std::erase(op->body(), nest);
      if (!op->body().empty())
        region.push_back(op);
      region.push_back(nest);
    }
  });
}

} // namespace ptoc
