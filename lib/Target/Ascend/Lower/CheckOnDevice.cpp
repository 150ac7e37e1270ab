// check-on-device: moves the checks that read tensors from the control program into grids, so that the host
// need not fetch those tensors.
//
//   for $at stop=$T {                            grid $trip count=... core="vector" {
//     load_scalar $index, %slots offset=$at        for $at start=... stop=... {
//     check cond=$index < $N                =>       load_scalar $index, %slots offset=$at
//   }                                                check cond=$index < $N
//                                                  }
//                                                }
//
// The runtime starts no later call until such a grid has passed. A scalar that a call or a loop around calls
// needs is still read by the host, and gets a remark.
#include "Passes/Rewriting.h"
#include "Target/Ascend/Lower/CheckGrid.h"
#include "Target/Ascend/Passes.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// Of loops and branches in a grid: well within what the checker of blocks follows.
constexpr int DeepestNesting = 8;

using Buffers = llvm::DenseSet<const Value *>;

bool definesScalar(const Op &op) { return op.kind == OpKind::Let || op.kind == OpKind::LoadScalar; }
bool isControlFlow(const Op &op) { return op.kind == OpKind::For || op.kind == OpKind::If; }

bool onlyChecks(const Op &op, int depth = 0) {
  if (!isControlFlow(op))
    return definesScalar(op) || op.kind == OpKind::Check;
  return depth < DeepestNesting &&
         llvm::all_of(
             op.regions,
             [&](const Region &region) {
               return llvm::all_of(region, [&](const Op *nested) { return onlyChecks(*nested, depth + 1); });
             });
}

void forEachVariableUsedBy(Op *user, llvm::function_ref<void(const SymNode *)> visit) {
  walk({user}, [&](Op &op) {
    forEachSym(
        op, [&](Sym &scalar) { forEachVariable(scalar, [&](Sym variable) { visit(variable.identity()); }); });
  });
}

/// `region`, cut into runs of statements that only check, and single other operations.
std::vector<llvm::ArrayRef<Op *>> runsOf(llvm::ArrayRef<Op *> region) {
  std::vector<llvm::ArrayRef<Op *>> runs;
  for (; !region.empty(); region = region.drop_front(runs.back().size())) {
    const llvm::ArrayRef<Op *> run = region.take_while([](const Op *op) { return onlyChecks(*op); });
    runs.push_back(run.empty() ? region.take_front() : run);
  }
  return runs;
}

class CheckMover {
public:
  CheckMover(Function &kernel, int64_t cores) : kernel(kernel), cores(cores) {}

  void run() {
    findHostScalars(kernel.body);
    rewrite(kernel.body, {});
  }

private:
  /// Goes backwards, and so sees every use of a variable before its definition.
  void findHostScalars(const Region &region) {
    const auto markUses = [&](Op *op) {
      forEachVariableUsedBy(op, [&](const SymNode *used) { needed.insert(used); });
    };
    const std::vector<llvm::ArrayRef<Op *>> runs = runsOf(region);
    for (llvm::ArrayRef<Op *> run : llvm::reverse(runs)) {
      for (Op *op : llvm::reverse(run)) {
        if (definesScalar(*op) && needed.contains(op->variable->identity())) {
          onHost.insert(op);
          markUses(op);
        } else if (isControlFlow(*op) && !onlyChecks(*op)) {
          for (const Region &nested : op->regions)
            findHostScalars(nested);
        }
      }
      llvm::for_each(run, markUses);
    }
  }

  /// Adds those that the host reads whenever `region` runs, as far as loops have trips.
  void addFetched(const Region &region, Buffers &fetched) const {
    for (const Op *op : region)
      if (op->kind == OpKind::LoadScalar && onHost.contains(op))
        fetched.insert(LoadScalarOp(op).buffer());
      else if (op->kind == OpKind::For)
        addFetched(op->body(), fetched);
  }

  void rewrite(Region &region, Buffers fetched) {
    addFetched(region, fetched);
    const Region original = std::exchange(region, {});
    for (llvm::ArrayRef<Op *> run : runsOf(original)) {
      if (!onlyChecks(*run.front())) {
        if (isControlFlow(*run.front()))
          for (Region &nested : run.front()->regions)
            rewrite(nested, fetched);
        region.push_back(run.front());
        continue;
      }
      // If the host has all the tensors anyway, a grid would only add a call and a wave.
      const bool savesFetch = llvm::any_of(run, [&](Op *op) {
        return llvm::any_of(BufferUses(*op).all,
                            [&](const Value *buffer) { return !fetched.contains(buffer); });
      });
      savesFetch ? moveRun(run, region) : llvm::append_range(region, run);
    }
  }

  void moveRun(llvm::ArrayRef<Op *> run, Region &region) {
    DeviceScalars scalars;
    Region pending;
    const auto flush = [&] {
      if (!pending.empty())
        buildCheckGrid(Builder(kernel, region).like(*pending.front()), pending, scalars, cores);
      pending.clear();
    };
    for (Op *op : run) {
      bool moves = !onHost.contains(op) && !BufferUses(*op).all.empty();
      forEachVariableUsedBy(op, [&](const SymNode *used) { moves |= scalars.contains(used); });
      if (moves && definesScalar(*op)) {
        scalars[op->variable->identity()] = op;
        continue;
      }
      // Whatever can fail keeps its order. A loop gets a grid of its own, to be spread over the cores.
      const bool isPlainCheck = moves && op->kind == OpKind::Check;
      if (!isPlainCheck && op->kind != OpKind::Let)
        flush();
      (moves ? pending : region).push_back(op);
      if (moves && !isPlainCheck)
        flush();
    }
    flush();
  }

  Function &kernel;
  int64_t cores;
  llvm::DenseSet<const SymNode *> needed;
  llvm::DenseSet<const Op *> onHost; ///< The definitions of scalars that more than their own run needs.
};

void remarkOnReads(Function &kernel, const Region &region) {
  for (const Op *op : region) {
    if (op->kind == OpKind::LoadScalar)
      kernel.remarks.push_back(
          {op->location, "the host reads this element, so it fetches the tensor from the device"});
    if (isControlFlow(*op))
      for (const Region &nested : op->regions)
        remarkOnReads(kernel, nested);
  }
}

} // namespace

void moveChecksToDevice(Function &kernel, const isa::Machine &machine) {
  // The host would go on printing past a check that has yet to fail.
  bool prints = false;
  walk(kernel.body, [&](const Op &op) { prints |= op.has(trait::Prints); });
  if (!prints)
    CheckMover(kernel, machine.vectorCores).run();
  remarkOnReads(kernel, kernel.body);
}

} // namespace ptoc::ascend
