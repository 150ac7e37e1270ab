#include "Interpreter/Group.h"

#include "llvm/ADT/STLExtras.h"

#include <deque>

namespace ptoc::reference {
namespace {

bool isInstr(const Op &op, llvm::StringRef name) { return op.kind == OpKind::Instr && op.text("op") == name; }
bool isSignal(const Op &op) { return isInstr(op, "SignalGroup"); }
bool isWait(const Op &op) { return isInstr(op, "WaitGroup"); }

bool usesFlags(const Region &region) {
  bool found = false;
  walk(region, [&](const Op &op) { found |= isSignal(op) || isWait(op); });
  return found;
}

/// A member that can stop at a wait, and go on later.
class Core {
public:
  explicit Core(GroupMember &member) : activation(member.activation), frames{{member.body}} {}

  bool isDone() const { return frames.empty(); }

  /// Whether it got any further.
  bool resume(llvm::ArrayRef<const Core *> otherSide) {
    bool moved = false;
    for (; !frames.empty(); moved = true) {
      llvm::ArrayRef<Op *> &rest = frames.back().rest;
      if (rest.empty()) {
        endRegion();
        continue;
      }
      const Op &op = *rest.front();
      if (isWait(op) && !tryToPass(flagOf(op), otherSide))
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

  int64_t flagOf(const Op &op) const { return activation.scalar(op.list("args").front()); }

  bool tryToPass(int64_t flag, llvm::ArrayRef<const Core *> otherSide) {
    if (llvm::any_of(otherSide, [&](const Core *core) { return core->signals.lookup(flag) <= waits[flag]; }))
      return false;
    ++waits[flag];
    return true;
  }

  void start(const Op &op) {
    if (isSignal(op))
      ++signals[flagOf(op)];
    else if (op.kind == OpKind::If)
      frames.push_back({op.regions[activation.scalar(op.sym("cond")) ? 0 : 1]});
    else if (op.kind == OpKind::For && usesFlags(op.body()))
      frames.push_back({{}, &op, activation.scalar(op.sym("start"))});
    else if (!isWait(op))
      activation.run(op);
  }

  void endRegion() {
    auto &[rest, loop, next] = frames.back();
    if (!loop || next >= activation.scalar(loop->sym("stop")))
      return frames.pop_back();
    activation.bind(*loop->variable, next);
    next += activation.scalar(loop->sym("step"));
    rest = loop->body();
  }

  Activation &activation;
  std::vector<Frame> frames;
  llvm::DenseMap<int64_t, int64_t> signals, waits; ///< How many so far, by flag.
};

} // namespace

void runGroup(std::vector<GroupMember> &members) {
  std::deque<Core> cores;
  std::vector<const Core *> all;
  all.reserve(members.size());
  for (GroupMember &member : members)
    all.push_back(&cores.emplace_back(member));
  const llvm::ArrayRef<const Core *> cube = llvm::ArrayRef(all).take_front(),
                                     lanes = llvm::ArrayRef(all).drop_front();
  while (!llvm::all_of(cores, std::mem_fn(&Core::isDone))) {
    bool moved = false;
    for (Core &core : cores)
      moved |= core.resume(&core == cube.front() ? lanes : cube);
    require(moved, "a core of a mixed task waits for ever");
  }
}

bool isMixedTrip(const Region &body) {
  return body.size() == 3 && isInstr(*body[0], "lane") && isInstr(*body[1], "on_cube") &&
         body[2]->kind == OpKind::If;
}

void runMixedTrip(const Activation &activation, const Region &body) {
  std::vector<GroupMember> members;
  for (int member = 0; member <= LanesPerGroup; ++member) {
    const bool isCube = member == 0;
    members.push_back({activation, body[2]->regions[isCube ? 0 : 1]});
    members.back().activation.bind(body[0]->variable.value(), isCube ? 0 : member - 1);
    members.back().activation.bind(body[1]->variable.value(), isCube);
  }
  runGroup(members);
}

const Function *findVectorSide(const Program &program, const Function &block) {
  const Function *side = block.core == "cube" ? program.findBlock(block.name + "_vector") : nullptr;
  require(!side || side->parameters.size() == block.parameters.size() + 1,
          "the sides of a mixed task differ in their parameters");
  return side;
}

bool isScalarStep(const Op &op) { return isInstr(op, "scalar") && op.variable; }

} // namespace ptoc::reference
