// Checks the two sides of a mixed task against each other, and changes nothing. It accepts this pair, and
// would refuse it without the two lines in the middle, as the load could then overtake the store:
//
//   cube side                          vector side
//   StoreAcc %sum, %ring
//   SignalGroup 0
//                                      WaitGroup 0
//                                      LoadVec %a, %ring
//
// It follows the sides in step, over any number of trips and both arms of each branch. It knows nothing of
// stages, lags or how rings were sized.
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
struct OpenAccess {
  const Op *op;
  int side;
  size_t buffer;
  bool writes;
  std::optional<Slot> slot; ///< Else it may be anywhere in the buffer.
  int64_t flag = -1;        ///< The flag whose signal follows it, once one does.
  int waitsLeft = 0;        ///< Until that signal is taken.

  bool operator==(const OpenAccess &) const = default;

  bool conflictsWith(const OpenAccess &other) const {
    if (side == other.side || buffer != other.buffer || !(writes || other.writes))
      return false;
    if (!slot || !other.slot || slot->slots != other.slot->slots)
      return true;
    return (slot->position - other.slot->position).constant().value_or(0) % slot->slots == 0;
  }
};

/// A scalar that is read from a buffer, or computed by a `step`. Wherever either side gets one in the same
/// way, it has the same value, since no task writes a buffer that it reads scalars from.
struct Recipe {
  std::optional<size_t> buffer;
  std::optional<ScalarOp> function;
  std::optional<DType> dtype;
  Syms operands;

  bool operator==(const Recipe &) const = default;
};

struct State {
  std::vector<OpenAccess> open;
  std::vector<int> counts; ///< For each flag: the signals given and not yet taken.
};

bool holdsFlags(Op *op) {
  bool found = false;
  walk({op}, [&](const Op &nested) { found |= isCrossCoreFlag(nested); });
  return found;
}

class Prover {
public:
  explicit Prover(const Task &task) : blocks{&task.cubeSide(), &task.vectorSide()} {
    // Scalars of both sides are compared in the cube side's variables. The half has no counterpart.
    const Function &cube = task.cubeSide(), &vector = task.vectorSide();
    for (const auto [own, twin] : llvm::zip(cube.parametersBeforeTrips(), vector.parameters))
      if (!own.buffer)
        identify(own.scalar, twin.scalar);
    identify(cube.firstTrip(), vector.firstTrip());
    identify(cube.endOfTrips(), vector.endOfTrips());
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
    const auto agree = [&](const attr::Scalar &key) { return common(*a.get(key)) == common(*b.get(key)); };
    if (a.kind != b.kind)
      return false;
    if (a.kind == OpKind::Instr)
      return opcodeOf(a) == opcodeOf(b) && Instruction(a).args() == Instruction(b).args();
    return a.kind == OpKind::If ? agree(attr::condition)
                                : agree(attr::start) && agree(attr::stop) && agree(attr::step);
  }

  size_t positionOf(const Value *buffer, int side) const {
    const std::vector<Parameter> &parameters = blocks[side]->parameters;
    return llvm::find_if(parameters, [&](const Parameter &p) { return p.buffer == buffer; }) -
           parameters.begin();
  }

  /// Makes `variable` another name for the first that had the same recipe.
  void define(Sym variable, Recipe recipe) {
    for (Sym &operand : recipe.operands)
      operand = common(operand);
    auto *first = llvm::find_if(recipes, [&](const auto &known) { return known.second == recipe; });
    if (first == recipes.end())
      first = &recipes.emplace_back(variable, std::move(recipe));
    common.map(variable, first->first);
  }

  const Recipe *recipeOf(Sym variable) const {
    const auto *found = llvm::find_if(recipes, [&](const auto &known) { return known.first == variable; });
    return found == recipes.end() ? nullptr : &found->second;
  }

  /// The slot of the ring whose variable `offset` mentions, if any.
  std::optional<Slot> slotOf(Sym offset) const {
    std::optional<Slot> slot;
    forEachVariable(common(offset), [&](Sym variable) {
      const Recipe *recipe = recipeOf(variable);
      if (recipe && recipe->function == ScalarOp::Mod && recipe->operands.back().constant() > 0)
        slot = Slot{recipe->operands.front(), *recipe->operands.back().constant()};
    });
    return slot;
  }

  /// Whether `scalar` holds a read or a step that changes with `index`.
  bool variesUnseen(Sym scalar, Sym index) const {
    bool varies = false;
    forEachVariable(scalar, [&](Sym variable) {
      if (const Recipe *recipe = recipeOf(variable))
        for (Sym operand : recipe->operands)
          varies = varies || mentions(operand, index) || variesUnseen(operand, index);
    });
    return varies;
  }

  void observe(const Op &op, int side, State &state) {
    if (op.kind == OpKind::Let)
      common.map(*op.variable, common(LetOp(op).value()));
    if (op.kind == OpKind::LoadScalar)
      define(*op.variable, {positionOf(LoadScalarOp(op).buffer(), side),
                            std::nullopt,
                            LoadScalarOp(op).dtype(),
                            {LoadScalarOp(op).offset()}});
    if (op.kind == OpKind::Step)
      define(*op.variable,
             {std::nullopt, StepOp(op).function(), StepOp(op).dtype(), Syms(StepOp(op).args())});
    const std::optional<isa::Opcode> opcode = opcodeOf(op);
    if (!opcode || !(isa::formOf(*opcode).readsGm || isa::formOf(*opcode).writesGm))
      return;
    const OpenAccess access{&op, side, positionOf(op.operands.back(), side), isa::formOf(*opcode).writesGm,
                            slotOf(Instruction(op).offset())};
    for (const OpenAccess &other : state.open)
      if (access.conflictsWith(other))
        reportRace(access, other, blocks[side]->parameters[access.buffer].name);
    if (!llvm::is_contained(state.open, access))
      state.open.push_back(access);
  }

  [[noreturn]] static void reportRace(const OpenAccess &access, const OpenAccess &other,
                                      const std::string &buffer) {
    const auto describe = [&](const OpenAccess &each) {
      return "'" + spellingOf(*each.op) + "' on the " + (each.side == 0 ? "cube" : "vector") + " side " +
             (each.writes ? "writes %" : "reads %") + buffer;
    };
    Diagnostic diagnostic =
        diagnose(access.op->location, ErrorCode::IllegalBlock,
                 describe(access) + ", but no cross-core flag orders it after the other side");
    diagnostic.notes.push_back({pointOf(other.op->location), describe(other)});
    throw Error(std::move(diagnostic));
  }

  void flag(std::array<const Op *, 2> ops, State &state) {
    const int64_t id = Instruction(ops[0]).args()[0].constant().value_or(-1);
    if (id < 0 || id >= std::ssize(state.counts))
      refuse(*ops[0], "needs a constant id below " + std::to_string(state.counts.size()));
    int &count = state.counts[id];
    if (opcodeOf(*ops[0]) == isa::Opcode::WaitGroup) {
      if (count-- == 0)
        refuse(*ops[0], "would hang, as the other side waits too before it signals");
      for (OpenAccess &access : state.open)
        access.waitsLeft -= access.flag == id;
      std::erase_if(state.open,
                    [&](const OpenAccess &access) { return access.flag == id && access.waitsLeft == 0; });
      return;
    }
    lastSignal = ops[0];
    // One side can be as many waits ahead of the other as there are signals under way.
    if (2 * ++count > isa::MaxCrossCoreCount)
      refuse(*ops[0], "may overflow its flag's counter");
    for (OpenAccess &access : state.open)
      if (access.flag < 0 && isa::infoOf(*opcodeOf(*access.op)).pipe == Instruction(ops[access.side]).from())
        std::tie(access.flag, access.waitsLeft) = std::pair(id, count);
  }

  /// Whether `into` grew.
  static bool join(State &into, const State &other, const Op &where) {
    if (into.counts != other.counts)
      refuse(where, "leaves a different number of cross-core signals on each path");
    const size_t before = into.open.size();
    for (const OpenAccess &access : other.open)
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
  State advanced(State state, Sym index, std::optional<Sym> step) const {
    for (OpenAccess &access : state.open) {
      if (access.slot && variesUnseen(access.slot->position, index))
        access.slot.reset();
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
      grew = join(entry, advanced(exit, *cube.variable, common(ForOp(cube).step())), cube);
    }
  }

  std::array<const Function *, 2> blocks;
  Cloner common;
  llvm::SmallVector<std::pair<Sym, Recipe>, 0> recipes; ///< Each with the first variable that had it.
  const Op *lastSignal = nullptr;
};

} // namespace

void checkMixedTask(const Task &task, const isa::Machine &machine) { Prover(task).run(machine); }

} // namespace ptoc::ascend
