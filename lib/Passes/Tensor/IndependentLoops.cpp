// independent-loops: marks each loop in which no trip touches what another trip writes.
//
//   for $i start=0 stop=$N step=16 {             for $i start=0 stop=$N step=16 independent=1 {
//     write %0, %y offset=[$i] extent=[16]  =>     write %0, %y offset=[$i] extent=[16]
//   }                                            }
//
// The proof looks for an axis on which each trip keeps to a slab of its own. With `extent=[17]` there is
// none.
#include "IR/OpViews.h"
#include "IR/Prints.h"
#include "IR/World.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

#include "llvm/ADT/MapVector.h"

namespace ptoc {
namespace {

struct Box {
  Syms offset, extent;
};

/// The box around `counts` elements of a `view` or a `write`.
Box boxAround(const Op &window, llvm::ArrayRef<Sym> counts) {
  Box box{Syms(WindowOp(window).offsets()), stepsOf(window)};
  for (auto [extent, count] : llvm::zip(box.extent, counts))
    extent = (count - 1) * extent + 1;
  return box;
}

/// The part of `source` that `user` reads or writes.
Box boxUsedBy(const Op &user, const Value &source) {
  const int rank = source.type.rank();
  switch (user.kind) {
  case OpKind::View: return boxAround(user, user.result->type.valid);
  case OpKind::Element: return {Syms(ElementOp(user).index()), Syms(rank, 1)};
  case OpKind::Write:
    if (source.type.isBuffer())
      return boxAround(user, ExtentOp(user).extent());
    [[fallthrough]];
  default: return {Syms(rank, 0), source.type.shape};
  }
}

/// Offsets that wrap stay apart only if all the slabs together are shorter than one turn of 2^64.
bool staysWithinOneTurn(Sym slab) { return slab.limits().high < INT64_MAX / MostTrips; }

class IndependenceTest {
public:
  explicit IndependenceTest(Op &loop) : loop(loop), index(*loop.variable), inside(loop) {}

  bool holds() const {
    return llvm::all_of(boxesOfSharedBuffers(),
                        [&](const auto &entry) { return tripsAreApart(entry.second); });
  }

private:
  /// For each buffer from outside that the loop writes. Snapshots from before the loop are not disturbed.
  llvm::MapVector<const Value *, std::vector<Box>> boxesOfSharedBuffers() const {
    const BufferUses uses(loop);
    llvm::MapVector<const Value *, std::vector<Box>> boxes;
    walk(loop.body(), [&](Op &op) {
      for (Value *operand : op.operands) {
        const bool isSnapshot = inside.contains(operand) && operand->definer->kind == OpKind::Read;
        Value *buffer = isSnapshot ? operand->definer->operands[0] : operand;
        if (op.kind != OpKind::Read && uses.written.contains(buffer) && !inside.contains(buffer))
          boxes[buffer].push_back(boxUsedBy(op, *operand));
      }
    });
    return boxes;
  }

  bool tripsAreApart(llvm::ArrayRef<Box> boxes) const {
    if (separates(boxes, index, ForOp(loop).step()))
      return true;
    // A flattened pair of indices: trips differ in the quotient or in the remainder.
    for (Sym offset : boxes[0].offset)
      for (const auto &[coefficient, atom] : termsOf(offset))
        if (atom.isApply(ScalarOp::FloorDiv) && atom.lhs() == index && !inside.affects(atom.rhs()))
          return separates(boxes, atom, 1) && separates(boxes, floorMod(index, atom.rhs()), 1);
    return false;
  }

  /// Whether, on some axis, each value of `key` has a slab of its own that holds all the boxes.
  bool separates(llvm::ArrayRef<Box> boxes, Sym key, Sym step) const {
    constexpr size_t MostGuesses = 4;
    for (size_t axis = 0; axis < boxes[0].offset.size(); ++axis)
      for (const Box &guess : boxes.take_front(MostGuesses)) {
        const Sym start = withoutInnerTerms(unwrapped(guess.offset[axis]));
        const Sym origin = replaced(start, key, 0), pitch = replaced(start, key, 1) - origin;
        if (inside.affects(origin) || inside.affects(pitch) || start != origin + pitch * key)
          continue;
        if (llvm::all_of(boxes, [&](const Box &box) {
              const Sym offset = unwrapped(box.offset[axis]);
              if (offset != box.offset[axis] && !staysWithinOneTurn(pitch * step))
                return false;
              return provablyNonNegative(offset - start) &&
                     provablyLessOrEqual(offset - start + box.extent[axis], pitch * step);
            }))
          return true;
      }
    return false;
  }

  Sym withoutInnerTerms(Sym offset) const {
    for (const auto &[coefficient, atom] : termsOf(offset))
      if (inside.affects(atom, index))
        offset = offset - atom * coefficient;
    return offset;
  }

  Op &loop;
  Sym index;
  Definitions inside;
};

} // namespace

void markIndependentLoops(Function &kernel) {
  walk(kernel.body, [](Op &op) {
    if (op.kind != OpKind::For)
      return;
    if (!containsPrint(op.body()) && !containsExchange(op.body()) && IndependenceTest(op).holds())
      op.set(attr::independent(true));
    else
      op.unset(attr::independent);
  });
}

} // namespace ptoc
