#include "Replay.h"
#include "Support/Elements.h"
#include "Target/Ascend/Simulator/Datapath.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

namespace ptoc::test {
namespace {

using namespace isa;
using Steps = llvm::BitVector;

struct ByteAccess {
  int space; ///< A memory, or after those a buffer.
  bool writes;
  Region bytes;
};

/// One issue of an instruction.
struct Step {
  size_t number; ///< Of the instruction.
  const Instr *instr;
  int64_t id; ///< Of a flag.
  std::vector<ByteAccess> accesses = {};
  std::vector<ByteAccess> accessesAtIssue = {}; ///< Those that the scalar unit makes too.
  Steps conflicts = {}, conflictsAtIssue = {};  ///< The earlier steps that its pipe, and `S`, must follow.
};

bool conflict(const std::vector<ByteAccess> &a, const std::vector<ByteAccess> &b) {
  for (const ByteAccess &x : a)
    for (const ByteAccess &y : b)
      if (x.space == y.space && (x.writes || y.writes) && overlap(x.bytes, y.bytes))
        return true;
  return false;
}

/// Runs a block in program order.
class Lister {
public:
  Lister(const Machine &machine, const Block &block, Sample &sample)
      : block(block), sample(sample), datapath(machine) {
    forEachStatement(block.body, [&](const Statement &statement) {
      if (const auto *instr = std::get_if<Instr>(&statement))
        numbers.emplace(instr, numbers.size());
    });
    for (const RegisterInfo &info : block.registers)
      registers.push_back(info.initial);
    for (const auto [reg, value] : llvm::zip_equal(block.scalars, sample.scalars))
      registers[reg] = value;
    registers[block.begin] = sample.begin;
    registers[block.end] = sample.end;
    run(block.body);
  }

  std::vector<Step> steps;

private:
  void run(const Body &body) {
    for (const Statement &statement : body)
      std::visit([this](const auto &action) { run(action); }, statement);
  }
  void run(const ScalarInstr &instr) { instr.run(registers.data()); }
  void run(const Check &) {}
  void run(const Branch &branch) { run(registers[branch.condition] ? branch.then : branch.otherwise); }
  void run(const Loop &loop) {
    for (int64_t index = registers[loop.begin]; index < registers[loop.end]; index += registers[loop.step]) {
      registers[loop.index] = index;
      run(loop.body);
    }
  }

  void run(const Instr &instr) {
    const Operation operation(block, instr, registers.data());
    Step &step = steps.emplace_back(
        Step{numbers.at(&instr), &instr, instr.scalars.empty() ? 0 : operation.scalars[0]});
    if (instr.op ==
        Opcode::LoadScalar) { // Of a buffer that the task does not write, so it conflicts with nothing.
      const DType type = instr.gm.type;
      const std::byte *element = &sample.buffers[instr.gm.buffer][registers[instr.gm.offset] * sizeOf(type)];
      registers[instr.result] =
          isFloat(type) ? floatToWord(loadFloat(element, type)) : loadInteger(element, type);
      return;
    }
    if (operation.info->isSync())
      return;
    for (int i = 0; i < operation.form->tileCount; ++i) {
      step.accesses.push_back({static_cast<int>(operation.tiles[i].tile->memory),
                               operation.form->tiles[i].role != Role::Read, footprintOf(operation, i)});
      if (operation.form->tiles[i].isWrittenAtIssue)
        step.accessesAtIssue.push_back(step.accesses.back());
    }
    if (operation.usesGm())
      operation.gm.forEachDma([&](int64_t offset) {
        step.accesses.push_back({MemoryCount + static_cast<int>(instr.gm.buffer), operation.form->writesGm,
                                 dmaOf(operation, offset)});
      });
    const int64_t result =
        datapath.execute(operation, operation.usesGm() ? sample.buffers[instr.gm.buffer].data() : nullptr);
    if (instr.op == Opcode::GetValue)
      registers[instr.result] = result;
  }

  const Block &block;
  Sample &sample;
  sim::Datapath datapath;
  std::map<const Instr *, size_t> numbers;
  std::vector<int64_t> registers;
};

/// Which steps are sure to be over, as the steps go by. Each method says whether its step is sound.
class Order {
public:
  Order(const Machine &machine, size_t count)
      : machine(machine), issued(PipeCount, Steps(count)), over(PipeCount, Steps(count)) {}

  bool work(const Step &step, size_t position) {
    const Pipe pipe = infoOf(step.instr->op).pipe;
    if (step.conflicts.test(overFor(pipe)) || step.conflictsAtIssue.test(overFor(Pipe::S)))
      return false;
    issued[static_cast<int>(pipe)].set(position);
    if (machine.isInOrder(pipe))
      overFor(pipe).set(position);
    return true;
  }

  bool barrier(const Step &step) {
    holdBack(step.instr->from, allOf(step.instr->from));
    return true;
  }

  bool set(const Step &step) {
    Flag &flag = flagOf(step);
    if (flag.follows || (flag.lastWait && !overFor(step.instr->from)[*flag.lastWait]))
      return false;
    flag.follows = allOf(step.instr->from);
    return true;
  }

  bool wait(const Step &step, size_t position) {
    Flag &flag = flagOf(step);
    if (!flag.follows)
      return false;
    holdBack(step.instr->to, flag.follows->set(position));
    flag = {std::nullopt, position};
    return true;
  }

  bool isAnyFlagSet() const {
    return llvm::any_of(flags, [](const auto &entry) { return entry.second.follows.has_value(); });
  }

private:
  struct Flag {
    std::optional<Steps> follows; ///< While it is set.
    std::optional<size_t> lastWait;
  };

  Flag &flagOf(const Step &step) { return flags[{step.instr->from, step.instr->to, step.id}]; }
  Steps &overFor(Pipe pipe) { return over[static_cast<int>(pipe)]; }

  Steps allOf(Pipe pipe) const {
    Steps all;
    for (int each = 0; each < PipeCount; ++each)
      if (pipe == Pipe::All || each == static_cast<int>(pipe))
        (all |= issued[each]) |= over[each];
    return all;
  }

  void holdBack(Pipe pipe, const Steps &until) {
    for (int each = 0; each < PipeCount; ++each)
      if (pipe == Pipe::All || pipe == Pipe::S || each == static_cast<int>(pipe))
        over[each] |= until;
  }

  const Machine &machine;
  std::vector<Steps> issued, over; ///< By pipe: its steps, and those that its next step follows.
  std::map<std::tuple<Pipe, Pipe, int64_t>, Flag> flags;
};

} // namespace

struct Oracle::Run {
  const Machine &machine;
  std::vector<Step> steps;
};

Oracle::Oracle(const Program &program, Sample sample, std::optional<int> half) {
  const Machine &machine = machineFor(program.target);
  if (half)
    sample.scalars.push_back(*half);
  run.reset(
      new Run{machine, Lister(machine, program.blockOf(sample.task, half ? 1 + *half : 0), sample).steps});
  for (auto [later, step] : llvm::enumerate(run->steps)) {
    step.conflicts.resize(later);
    step.conflictsAtIssue.resize(later);
    for (size_t earlier = 0; earlier < later && !step.accesses.empty(); ++earlier) {
      step.conflicts[earlier] = conflict(run->steps[earlier].accesses, step.accesses);
      step.conflictsAtIssue[earlier] = conflict(run->steps[earlier].accesses, step.accessesAtIssue);
    }
  }
}

Oracle::~Oracle() = default;
Oracle::Oracle(Oracle &&) noexcept = default;

bool Oracle::runs(size_t instruction) const {
  return llvm::any_of(run->steps, [&](const Step &step) { return step.number == instruction; });
}

bool Oracle::needs(const Deletion &deletion) const {
  Order order(run->machine, run->steps.size());
  for (const auto [position, step] : llvm::enumerate(run->steps)) {
    const bool isDeleted = deletion.contains(step.number);
    const auto isSound = [&, position = position, &step = step] {
      switch (step.instr->op) {
      case Opcode::SignalGroup:
      case Opcode::WaitGroup: return !isDeleted; // The other side is unchanged, so the counts would differ.
      case Opcode::Barrier: return isDeleted || order.barrier(step);
      case Opcode::SetFlag: return isDeleted || order.set(step);
      case Opcode::WaitFlag: return isDeleted || order.wait(step, position);
      default: return order.work(step, position);
      }
    };
    if (!isSound())
      return true;
  }
  return order.isAnyFlagSet();
}

} // namespace ptoc::test
