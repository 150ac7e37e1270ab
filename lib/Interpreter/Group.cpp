#include "Interpreter/Group.h"

#include "IR/OpViews.h"

#include "llvm/ADT/STLExtras.h"

#include <deque>

namespace ptoc::reference {
namespace {

bool usesFlags(const Region &region) {
  bool found = false;
  walk(region, [&](const Op &op) { found |= op.has(trait::JoinsSides); });
  return found;
}

/// A member that can stop at a wait, and go on later.
class RunningCore {
public:
  explicit RunningCore(GroupMember &member) : activation(member.activation), frames{{member.body}} {}

  bool isDone() const { return frames.empty(); }

  /// Whether it got any further.
  bool resume(llvm::ArrayRef<const RunningCore *> otherSide) {
    bool moved = false;
    for (; !frames.empty(); moved = true) {
      llvm::ArrayRef<Op *> &rest = frames.back().rest;
      if (rest.empty()) {
        endRegion();
        continue;
      }
      const Op &op = *rest.front();
      if (op.kind == OpKind::Await && !tryToPass(otherSide))
        break;
      rest = rest.drop_front();
      start(op);
    }
    return moved;
  }

private:
  struct Frame {
    llvm::ArrayRef<Op *> rest;
    const Op *loop = nullptr;
    int64_t next = 0; ///< The index of the loop's next trip.
  };

  bool tryToPass(llvm::ArrayRef<const RunningCore *> otherSide) {
    if (llvm::any_of(otherSide, [&](const RunningCore *core) { return core->signals <= waits; }))
      return false;
    ++waits;
    return true;
  }

  void start(const Op &op) {
    if (op.kind == OpKind::Signal)
      ++signals;
    else if (op.kind == OpKind::If)
      frames.push_back({op.regions[activation.scalar(IfOp(op).condition()) ? 0 : 1]});
    else if (op.kind == OpKind::For && usesFlags(op.body()))
      frames.push_back({{}, &op, activation.scalar(ForOp(op).start())});
    else if (op.kind != OpKind::Await)
      activation.run(op);
  }

  void endRegion() {
    auto &[rest, loop, next] = frames.back();
    if (!loop || next >= activation.scalar(ForOp(loop).stop()))
      return frames.pop_back();
    activation.bind(*loop->variable, next);
    next += activation.scalar(ForOp(loop).step());
    rest = loop->body();
  }

  Activation &activation;
  std::vector<Frame> frames;
  int64_t signals = 0, waits = 0; ///< How many so far.
};

} // namespace

void runGroup(std::vector<GroupMember> &members) {
  std::deque<RunningCore> cores;
  std::vector<const RunningCore *> all;
  all.reserve(members.size());
  for (GroupMember &member : members)
    all.push_back(&cores.emplace_back(member));
  const llvm::ArrayRef<const RunningCore *> cube = llvm::ArrayRef(all).take_front(),
                                            halves = llvm::ArrayRef(all).drop_front();
  while (!llvm::all_of(cores, std::mem_fn(&RunningCore::isDone))) {
    bool moved = false;
    for (RunningCore &core : cores)
      moved |= core.resume(&core == cube.front() ? halves : cube);
    require(moved, "a core of a mixed task waits for ever");
  }
}

void runSides(const Activation &activation, const Op &sides) {
  std::vector<GroupMember> members{{activation, sides.regions[0]}};
  for (int half = 0; half < HalvesPerTask; ++half)
    members.push_back({activation, sides.regions[1]});
  for (auto [i, member] : llvm::enumerate(members))
    member.activation.bind(*sides.variable, i == 0 ? 0 : static_cast<int64_t>(i) - 1);
  runGroup(members);
}

} // namespace ptoc::reference
