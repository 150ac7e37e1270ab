// drop-zero-fills: skips the zeroing of a buffer that is wholly written before it is read.
//
//   %t = alloc zero=1 : f32[64]                  %t = alloc : f32[64]
//   for $i start=0 stop=64 step=16 {             for $i start=0 stop=64 step=16 {
//     write %0, %t offset=[$i] extent=[16]  =>     write %0, %t offset=[$i] extent=[16]
//   }                                            }
//   %1 = read %t                                 %1 = read %t
//
// With `extent=[8]` the writes would leave gaps, and the zeros would stay.
#include "IR/OpViews.h"
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

namespace ptoc {
namespace {

/// What happens first to a buffer that may still hold its zeros.
enum class Fate : uint8_t { Undecided, Overwritten, Read };

class FateOfZeros {
public:
  explicit FateOfZeros(Value *buffer) : buffer(buffer) {}

  Fate in(llvm::ArrayRef<Op *> ops) {
    for (Op *op : ops)
      if (const Fate fate = of(*op); fate != Fate::Undecided)
        return fate;
    return Fate::Undecided;
  }

private:
  Fate of(Op &op) {
    if (op.kind == OpKind::If)
      return ofBranch(op);
    if (op.kind == OpKind::For)
      return ofLoop(op);
    if (!llvm::is_contained(op.operands, buffer))
      return Fate::Undecided;
    if (op.kind != OpKind::Write)
      return Fate::Read;
    return partialAxes(op).empty() ? Fate::Overwritten : Fate::Undecided;
  }

  Fate ofBranch(const Op &branch) {
    Sym condition = IfOp(branch).condition();
    for (const Op *loop : onFirstTrip)
      condition = replaced(condition, *loop->variable, ForOp(loop).start());
    if (condition.isConstant())
      return in(branch.regions[condition == 0]);
    const Fate taken = in(branch.regions[0]), otherwise = in(branch.regions[1]);
    return taken == Fate::Read || otherwise == Fate::Read ? Fate::Read : std::min(taken, otherwise);
  }

  Fate ofLoop(Op &loop) {
    if (!BufferUses(loop).all.contains(buffer))
      return Fate::Undecided;
    if (--loopsLeft < 0)
      return Fate::Read;
    onFirstTrip.push_back(&loop);
    const Fate first = in(loop.body());
    onFirstTrip.pop_back();
    if (first == Fate::Overwritten)
      return provablyPositive(tripCount(loop)) ? first : Fate::Undecided;
    if (in(loop.body()) == Fate::Read)
      return Fate::Read;
    const bool swept = llvm::any_of(loop.body(), [&](const Op *op) { return sweepsBuffer(loop, *op); });
    return swept ? Fate::Overwritten : Fate::Undecided;
  }

  llvm::SmallVector<int> partialAxes(const Op &write) const {
    llvm::SmallVector<int> axes;
    for (int axis = 0; axis < buffer->type.rank(); ++axis)
      if (!provablyLessOrEqual(buffer->type.shape[axis], ExtentOp(write).extent()[axis]))
        axes.push_back(axis);
    return axes;
  }

  /// Whether the trips of `loop` lay `write` edge to edge over the whole buffer.
  bool sweepsBuffer(const Op &loop, const Op &write) const {
    if (write.kind != OpKind::Write || write.operands[1] != buffer || hasSteps(write) ||
        partialAxes(write).size() != 1)
      return false;
    const int axis = partialAxes(write)[0];
    const Sym index = *loop.variable, offset = WindowOp(write).offsets()[axis],
              size = buffer->type.shape[axis];
    const std::optional<int64_t> scale = (replaced(offset, index, index + 1) - offset).constant();
    return scale > 0 && offset == (index - ForOp(loop).start()) * *scale &&
           provablyLessOrEqual(size, replaced(offset, index, ForOp(loop).stop())) &&
           provablyLessOrEqual(min(ForOp(loop).step() * *scale, size - offset),
                               ExtentOp(write).extent()[axis]);
  }

  Value *buffer;
  std::vector<const Op *> onFirstTrip;
  int loopsLeft = 256; // Each loop is looked at twice, which nesting would make exponential.
};

} // namespace

void dropZeroFills(Function &kernel) {
  walkRegions(kernel.body, [](Region &region) {
    for (auto [i, op] : llvm::enumerate(region))
      if (op->kind == OpKind::Alloc && AllocOp(op).zero() &&
          FateOfZeros(op->result).in(llvm::ArrayRef(region).drop_front(i + 1)) != Fate::Read)
        op->unset(attr::zero);
  });
}

} // namespace ptoc
