#include "Compiler/InjectFault.h"

#include "Compiler/PassList.h"
#include "IR/OpViews.h"
#include "Target/Ascend/AscendBackend.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"

namespace ptoc {
namespace {

/// Follows every path of an Execute Graph, to see what the runtime could get wrong.
class Survey {
public:
  explicit Survey(const Program &program) {
    for (const auto &kernel : program.kernels) {
      Past past;
      follow(kernel->body, past);
    }
  }

  bool hasTwoTemporaries = false, hasDependentCalls = false;

private:
  struct Past {
    bool hasTemporary = false;
    llvm::DenseSet<const Value *> used, written;

    void join(const Past &other) {
      hasTemporary |= other.hasTemporary;
      llvm::set_union(used, other.used);
      llvm::set_union(written, other.written);
    }
  };

  void follow(const Region &region, Past &past) {
    for (const Op *op : region)
      switch (op->kind) {
      case OpKind::Alloc: hasTwoTemporaries |= std::exchange(past.hasTemporary, true); break;
      case OpKind::Call: followCall(*op, past); break;
      case OpKind::For: followLoop(*op, past); break;
      case OpKind::If: followBranch(*op, past); break;
      default: break;
      }
  }

  void followCall(const Op &call, Past &past) {
    for (const Op *touch : call.body())
      hasDependentCalls |= (TouchOp(touch).write() ? past.used : past.written).contains(touch->operands[0]);
    for (const Op *touch : call.body()) {
      past.used.insert(touch->operands[0]);
      if (TouchOp(touch).write())
        past.written.insert(touch->operands[0]);
    }
  }

  void followLoop(const Op &loop, Past &past) {
    Past trip;
    follow(loop.body(), trip);
    hasTwoTemporaries |= trip.hasTemporary;
    hasDependentCalls |= !ForOp(loop).independent() && !trip.written.empty();
    hasDependentCalls |= !llvm::set_intersection(trip.written, past.used).empty() ||
                         !llvm::set_intersection(trip.used, past.written).empty();
    past.join(trip);
  }

  void followBranch(const Op &branch, Past &past) {
    Past otherwise = past;
    follow(branch.regions[0], past);
    follow(branch.regions[1], otherwise);
    past.join(otherwise);
  }
};

void require(bool canBreak, InjectedFault fault, const std::string &lack) {
  if (!canBreak)
    throw Error(ErrorCode::BadUsage,
                "--inject-fault=" + std::string(nameOf(fault)) + " has nothing to break: " + lack);
}

} // namespace

void injectFault(Program &program, const CompileOptions &options) {
  switch (const InjectedFault fault = options.target.fault.value()) {
  case InjectedFault::Sync:
    require(program.target != "host", fault, "the host has no pipes");
    return require(dropOrderings(program) || options.target.insertSyncDebug, fault, "the graph has no flags");
  case InjectedFault::GmReuse:
    return require(Survey(program).hasTwoTemporaries, fault, "no launch has two temporaries in GM");
  case InjectedFault::Stitch:
    return require(Survey(program).hasDependentCalls, fault, "no call depends on another");
  }
}

std::optional<InjectedFault> faultOfRuntime(const CompileOptions &options) {
  const std::optional<InjectedFault> fault = options.target.fault;
  const bool reusesGm =
      !options.passes.noGmReuse && !llvm::is_contained(options.passes.disabled, GmReusePass);
  return fault == InjectedFault::Stitch || (fault == InjectedFault::GmReuse && reusesGm) ? fault
                                                                                         : std::nullopt;
}

} // namespace ptoc
