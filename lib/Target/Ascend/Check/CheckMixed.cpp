// Follows the two sides of a mixed task in step, over any number of trips and both arms of each branch. It
// knows nothing of stages, lags or how rings were sized.
#include "IR/Cloner.h"
#include "Passes/Rewriting.h"
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Lower/Mixed/Mixed.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::ascend {
namespace {

/// The slot `position` modulo `slots` of a ring.
struct Slot {
  Sym position;
  int64_t slots;

  bool operator==(const Slot &) const = default;
};

/// An access to GM that the other side may not follow yet.
struct Access {
  const Op *op;
  int side;
  size_t buffer;
  bool writes;
  std::optional<Slot> slot; ///< Else it may be anywhere in the buffer.
  int64_t flag = -1;        ///< The flag whose signal follows it, once one does.
  int waitsLeft = 0;        ///< Until that signal is taken.

  bool operator==(const Access &) const = default;

  bool conflictsWith(const Access &other) const {
    if (side == other.side || buffer != other.buffer || !(writes || other.writes))
      return false;
    if (!slot || !other.slot || slot->slots != other.slot->slots)
      return true;
    return (slot->position - other.slot->position).constant().value_or(0) % slot->slots == 0;
  }
};

struct State {
  std::vector<Access> open;
  std::vector<int> counts; ///< For each flag: the signals given and not yet taken.
};

bool holdsFlags(Op *op) {
  bool found = false;
  walk({op}, [&](const Op &nested) { found |= isCrossCoreFlag(nested); });
  return found;
}

class Prover {
public:
  explicit Prover(const Sides &task) : blocks{task.cube, task.vector} {
    // Scalars of both sides are compared in the cube side's variables. The lane has no counterpart.
    const llvm::ArrayRef<Parameter> cube = task.cube->parameters, vector = task.vector->parameters;
    for (size_t i = 0; i < cube.size(); ++i)
      if (const Parameter &twin = vector[i + (i + 2 >= cube.size())]; !cube[i].buffer && !twin.buffer)
        identify(cube[i].scalar, twin.scalar);
  }

  void run(const isa::Machine &machine) {
    State state{{}, std::vector<int>(machine.crossCoreFlags)};
    play({blocks[0]->body, blocks[1]->body}, state);
    if (llvm::any_of(state.counts, [](int count) { return count != 0; }))
      refuse(*lastSignal, "may never be waited for");
  }

private:
  using Regions = std::array<llvm::ArrayRef<Op *>, 2>;

  void identify(Sym onCube, Sym onVector) {
    common.map(onCube, onCube);
    common.map(onVector, onCube);
  }

  void play(Regions rest, State &state) {
    for (;; rest = {rest[0].drop_front(), rest[1].drop_front()}) {
      for (int side : {0, 1})
        for (; !rest[side].empty() && !holdsFlags(rest[side].front()); rest[side] = rest[side].drop_front())
          walk({rest[side].front()}, [&](const Op &op) { observe(op, side, state); });
      if (rest[0].empty() && rest[1].empty())
        return;
      if (rest[0].empty() || rest[1].empty() || !areAlike(*rest[0].front(), *rest[1].front()))
        refuse(*rest[rest[0].empty()].front(), "has no counterpart on the other side of its mixed task");
      const Op &cube = *rest[0].front(), &vector = *rest[1].front();
      if (cube.kind == OpKind::For)
        loop(cube, vector, state);
      else if (cube.kind == OpKind::If)
        branch(cube, vector, state);
      else
        flag({&cube, &vector}, state);
    }
  }

  bool areAlike(const Op &a, const Op &b) const {
    const auto agree = [&](llvm::StringRef name) { return common(a.sym(name)) == common(b.sym(name)); };
    if (a.kind != b.kind)
      return false;
    if (a.kind == OpKind::Instr)
      return opcodeOf(a) == opcodeOf(b) && a.list("args") == b.list("args");
    return a.kind == OpKind::If ? agree("cond") : agree("start") && agree("stop") && agree("step");
  }

  void observe(const Op &op, int side, State &state) {
    if (op.kind == OpKind::Let)
      common.map(*op.variable, common(op.sym("value")));
    if (isInstr(op, pseudo::Scalar) && parseScalarOp(op.text("fn")) == ScalarOp::Mod &&
        op.list("args")[1].constant() > 0)
      rings[op.variable->identity()] = {common(op.list("args")[0]), *op.list("args")[1].constant()};
    const std::optional<isa::Opcode> opcode = opcodeOf(op);
    if (!opcode || !(isa::formOf(*opcode).readsGm || isa::formOf(*opcode).writesGm))
      return;
    const std::vector<Parameter> &parameters = blocks[side]->parameters;
    const auto parameter =
        llvm::find_if(parameters, [&](const Parameter &p) { return p.buffer == op.operands.back(); });
    Access access{&op, side, static_cast<size_t>(parameter - parameters.begin()),
                  isa::formOf(*opcode).writesGm};
    for (const SymTerm &term : termsOf(op.sym("offset")))
      if (const auto ring = rings.find(term.atom.identity()); ring != rings.end())
        access.slot = ring->second;
    for (const Access &other : state.open)
      if (access.conflictsWith(other))
        reportRace(access, other, parameter->name);
    if (!llvm::is_contained(state.open, access))
      state.open.push_back(access);
  }

  [[noreturn]] static void reportRace(const Access &access, const Access &other, const std::string &buffer) {
    const auto describe = [&](const Access &each) {
      return "'" + each.op->text("op").str() + "' on the " + (each.side == 0 ? "cube" : "vector") + " side " +
             (each.writes ? "writes %" : "reads %") + buffer;
    };
    Diagnostic diagnostic =
        diagnose(access.op->location, ErrorCode::IllegalBlock,
                 describe(access) + ", but no cross-core flag orders it after the other side");
    diagnostic.notes.push_back({pointOf(other.op->location), describe(other)});
    throw Error(std::move(diagnostic));
  }

  void flag(std::array<const Op *, 2> ops, State &state) {
    const int64_t id = ops[0]->list("args")[0].constant().value_or(-1);
    if (id < 0 || id >= std::ssize(state.counts))
      refuse(*ops[0], "needs a constant id below " + std::to_string(state.counts.size()));
    int &count = state.counts[id];
    if (opcodeOf(*ops[0]) == isa::Opcode::WaitGroup) {
      if (count-- == 0)
        refuse(*ops[0], "would hang, as the other side waits too before it signals");
      for (Access &access : state.open)
        access.waitsLeft -= access.flag == id;
      std::erase_if(state.open,
                    [&](const Access &access) { return access.flag == id && access.waitsLeft == 0; });
      return;
    }
    lastSignal = ops[0];
    // One side can be as many waits ahead of the other as there are signals under way.
    if (2 * ++count > isa::MaxCrossCoreCount)
      refuse(*ops[0], "may overflow its flag's counter");
    for (Access &access : state.open)
      if (access.flag < 0 && isa::infoOf(*opcodeOf(*access.op)).pipe == pipeIn(*ops[access.side], "from"))
        std::tie(access.flag, access.waitsLeft) = std::pair(id, count);
  }

  /// Whether `into` grew.
  static bool join(State &into, const State &other, const Op &where) {
    if (into.counts != other.counts)
      refuse(where, "leaves a different number of cross-core signals on each path");
    const size_t before = into.open.size();
    for (const Access &access : other.open)
      if (!llvm::is_contained(into.open, access))
        into.open.push_back(access);
    return into.open.size() > before;
  }

  void branch(const Op &cube, const Op &vector, State &state) {
    State other = state;
    play({cube.regions[0], vector.regions[0]}, state);
    play({cube.regions[1], vector.regions[1]}, other);
    join(state, other, cube);
  }

  /// Restates the slots for when `index` has moved on by `step`, or has ended.
  static State advanced(State state, Sym index, std::optional<Sym> step) {
    for (Access &access : state.open) {
      if (!access.slot || !mentions(access.slot->position, index))
        continue;
      auto &[position, slots] = *access.slot;
      const Sym moved = replaced(position, index, index - step.value_or(0));
      if (step && (moved - position).isConstant())
        position = moved - moved.constantWord() + floorMod(moved.constantWord(), slots);
      else
        access.slot.reset();
    }
    return state;
  }

  void loop(const Op &cube, const Op &vector, State &state) {
    identify(*cube.variable, *vector.variable);
    State entry = state;
    for (bool grew = true; grew;) {
      State exit = entry;
      play({cube.body(), vector.body()}, exit);
      join(state, advanced(exit, *cube.variable, std::nullopt), cube);
      grew = join(entry, advanced(exit, *cube.variable, common(cube.sym("step"))), cube);
    }
  }

  std::array<const Function *, 2> blocks;
  Cloner common;
  llvm::DenseMap<const SymNode *, Slot> rings;
  const Op *lastSignal = nullptr;
};

} // namespace

void checkMixedTask(const Sides &sides, const isa::Machine &machine) { Prover(sides).run(machine); }

} // namespace ptoc::ascend
