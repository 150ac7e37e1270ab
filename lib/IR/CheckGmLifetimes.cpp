#include "IR/CheckGm.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc {
namespace {

class LifetimeChecker {
public:
  /// `runs`: the region runs in every launch that no check has ended.
  void follow(const Region &region, bool runs) {
    for (const Op *op : region) {
      for (const Value *operand : op->operands)
        if (const Op *free = freedBy.lookup(operand))
          refuse(*op, "has " + describe(operand) + ", which has been freed", free, "its life ends here");
      switch (op->kind) {
      case OpKind::Alloc: regions[op->result] = &region; break;
      case OpKind::Free: followFree(*op, region); break;
      case OpKind::Check: hasChecked = true; break;
      case OpKind::Call: followCall(*op, runs); break;
      case OpKind::For: followLoop(*op, runs); break;
      default: llvm::for_each(op->regions, [&](const Region &nested) { follow(nested, false); });
      }
    }
  }

private:
  static std::string describe(const Value *buffer) {
    if (!buffer->definer)
      return "a parameter";
    return AllocOp(buffer->definer).name() ? "the temporary '" + AllocOp(buffer->definer).name()->str() + "'"
                                           : "a temporary";
  }

  [[noreturn]] static void refuse(const Op &op, const std::string &problem, const Op *other,
                                  const char *note) {
    Diagnostic diagnostic = diagnose(op.location, ErrorCode::InvalidGraph,
                                     "'" + std::string(op.info().spelling) + "' " + problem);
    if (other)
      diagnostic.notes.push_back({pointOf(other->location), note});
    throw Error(std::move(diagnostic));
  }
  [[noreturn]] static void refuse(const Op &op, const std::string &problem, const Value *buffer) {
    refuse(op, problem, buffer->definer, "it is allocated here");
  }

  /// With both ends in one region, whatever follows the `free` there follows it on every path.
  void followFree(const Op &free, const Region &region) {
    const Value *buffer = free.operands[0];
    if (regions.lookup(buffer) != &region)
      refuse(free, "of " + describe(buffer) + " is not in the region of its 'alloc'", buffer);
    freedBy[buffer] = &free;
  }

  void followLoop(const Op &loop, bool runs) {
    const Sym start = ForOp(loop).start(), span = ForOp(loop).stop() - start, step = ForOp(loop).step();
    runs = runs && provablyPositive(span);
    if (runs && span.isConstant() && step.isConstant())
      lastIndices[loop.variable->identity()] = start + floorDiv(span - 1, step) * step;
    follow(loop.body(), runs);
  }

  void followCall(const Op &call, bool runs) {
    follow(call.body(), false);
    llvm::SmallDenseMap<const Value *, bool, 8> isWritten;
    for (const Op *touch : call.body()) {
      isWritten[touch->operands[0]] |= TouchOp(touch).write();
      if (runs && !hasChecked && provablyPositive(CallOp(call).count()))
        requireInside(*touch);
    }
    for (const Value *buffer : call.operands) {
      if (buffer->definer && !isWritten.contains(buffer))
        refuse(call, "has no footprint for " + describe(buffer) + ", so nothing orders its accesses", buffer);
      if (isWritten.lookup(buffer) && llvm::count(call.operands, buffer) > 1)
        refuse(call, "writes " + describe(buffer) + " that overlaps another of its arguments", buffer);
    }
  }

  void requireInside(const Op &touch) const {
    const Value *buffer = touch.operands[0];
    if (!buffer->definer || !TouchOp(touch).offset())
      return;
    Sym last = *TouchOp(touch).offset();
    for (const auto [extent, stride] : llvm::zip(*TouchOp(touch).extent(), *TouchOp(touch).strides())) {
      if (!provablyPositive(extent))
        return;
      last = last + (extent - 1) * stride;
    }
    const Sym excess = substitute((last + 1) * *TouchOp(touch).bytes() - buffer->type.bytes(), [&](Sym atom) {
      const auto found = lastIndices.find(atom.identity());
      return found == lastIndices.end() ? std::nullopt : std::optional(found->second);
    });
    if (excess.constant() > 0)
      refuse(touch,
             "reaches " + excess.str() + " bytes beyond " + describe(buffer) + ", into whatever lies next",
             buffer);
  }

  llvm::DenseMap<const Value *, const Region *> regions;
  llvm::DenseMap<const Value *, const Op *> freedBy;
  llvm::DenseMap<const SymNode *, Sym> lastIndices; ///< Of the loops with a known number of trips.
  bool hasChecked = false;
};

} // namespace

void checkGmLifetimes(const Function &kernel) { LifetimeChecker().follow(kernel.body, true); }

} // namespace ptoc
