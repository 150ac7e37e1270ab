// overlap-exchanges: holds back what must wait for an exchange, so that other work runs while it is on its
// way.
//
//   call %x, %a                        call %x, %a
//   exchange %a, %b                    exchange %a, %b
//   call %b, %y                =>      call %x, %c
//   call %x, %c                        exchange %c, %d
//   exchange %c, %d                    call %b, %y
//   call %d, %z                        call %d, %z
//
// The runtime waits for an exchange only when something touches its buffers. What is held is let go once the
// next exchange has started, which keeps the links busy and the temporaries few. Checks, prints and the ends
// of batches keep their places.
#include "Passes/Passes.h"
#include "Passes/Rewriting.h"

namespace ptoc {
namespace {

/// Bounds the time of the pass, and how long a temporary can be kept waiting.
constexpr size_t MostHeld = 64;

struct Step {
  Step(Op &op, const llvm::StringSet<> &checkingTasks) : op(&op), buffers(op), definitions(op) {
    walk({&op}, [&](Op &each) {
      isFixed |= each.has(trait::Sequenced) && (&each != &op || op.kind != OpKind::Exchange);
      checks |= each.kind == OpKind::Check ||
                (each.kind == OpKind::Call && checkingTasks.contains(CallOp(each).callee()));
    });
  }

  bool mustFollow(const Step &earlier) const {
    bool usesDefinition =
        llvm::any_of(buffers.all, [&](const Value *buffer) { return earlier.definitions.contains(buffer); });
    walk({op}, [&](Op &each) {
      forEachSym(each, [&](Sym &scalar) { usesDefinition |= earlier.definitions.affects(scalar); });
    });
    return usesDefinition || earlier.checks || buffers.conflictsWith(earlier.buffers);
  }

  Op *op;
  BufferUses buffers;
  Definitions definitions;
  bool isFixed = false, checks = false;
};

class Scheduler {
public:
  explicit Scheduler(Region &out) : out(out) {}

  void add(Step step) {
    if (step.isFixed || held.size() == MostHeld)
      finish();
    const bool startsExchange = step.op->kind == OpKind::Exchange;
    if (!place(std::move(step)) || !startsExchange)
      return;
    travelling.erase(travelling.begin(), travelling.end() - 1);
    release();
  }

  void finish() {
    do {
      travelling.clear();
      release();
    } while (!held.empty());
    travelling.clear();
  }

private:
  /// False if it is held.
  bool place(Step step) {
    const auto blocks = [&](const Step &earlier) { return step.mustFollow(earlier); };
    if (llvm::any_of(travelling, blocks) || llvm::any_of(held, blocks)) {
      held.push_back(std::move(step));
      return false;
    }
    out.push_back(step.op);
    if (step.op->kind == OpKind::Exchange)
      travelling.push_back(std::move(step));
    return true;
  }

  void release() {
    for (Step &step : std::exchange(held, {}))
      place(std::move(step));
  }

  Region &out;
  std::vector<Step> travelling, held;
};

} // namespace

void overlapExchanges(Program &program) {
  llvm::StringSet<> checkingTasks;
  for (const Task &task : program.tasks)
    for (const Function *block : task.blocks)
      walk(block->body, [&](const Op &op) {
        if (op.kind == OpKind::Check)
          checkingTasks.insert(task.name);
      });
  for (const auto &kernel : program.kernels)
    walkRegions(kernel->body, [&](Region &region) {
      if (llvm::none_of(region, [](const Op *op) { return op->kind == OpKind::Exchange; }))
        return;
      Scheduler scheduler(region);
      for (Op *op : std::exchange(region, {}))
        scheduler.add({*op, checkingTasks});
      scheduler.finish();
    });
}

} // namespace ptoc
