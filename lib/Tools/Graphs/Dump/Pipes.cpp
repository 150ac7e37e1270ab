#include "Tools/Graphs/Dump/Pipes.h"

#include "Target/Ascend/Instr.h"
#include "Tools/Graphs/Dump/Describe.h"

#include <map>

namespace ptoc::dump {
namespace {

using isa::Opcode;

std::string textOf(const Op &op, const AttrKey<isa::Pipe> &pipe) {
  return op.find(pipe) ? op.find(pipe)->text : "";
}

std::optional<Sym> eventOf(const Op &op) {
  const Attr *arguments = op.find(attr::args);
  return arguments && arguments->scalars.size() == 1 ? std::optional(arguments->scalars[0]) : std::nullopt;
}

const char *actionOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::SetFlag: return "set";
  case Opcode::WaitFlag: return "wait";
  case Opcode::SignalGroup: return "signal_group";
  case Opcode::WaitGroup: return "wait_group";
  default: return "barrier";
  }
}

/// The flags from one pipe to another, in program order.
class Channel {
public:
  explicit Channel(std::vector<Operation> &operations) : operations(operations) {}

  void set(Id op, Sym event) {
    // A token: this lets the next trip pass a wait that was first released from outside the loop.
    for (const Flag &wait : llvm::reverse(waits))
      if (wait.event == event) {
        if (Ids &sets = operations[wait.op].sync->setBy; isCarried(wait.op, op, sets))
          sets.push_back(op);
        break;
      }
    pending.push_back({op, event});
  }

  /// An id that depends on a slot stands for two, which are set and collected one by one outside the loop.
  void wait(Id op, Sym event) {
    waits.push_back({op, event});
    Ids &sets = operations[op].sync->setBy;
    const Range ids = event.range();
    for (int64_t i = std::ssize(pending) - 1, wanted = event.isConstant() ? 1 : 2; i >= 0 && wanted; --i) {
      const Flag candidate = pending[i];
      const Range others = candidate.event.range();
      if (others.high < ids.low || ids.high < others.low)
        continue;
      sets.push_back(candidate.op);
      wanted = candidate.event.isConstant() ? wanted - 1 : 0;
      if (ids.low <= others.low && others.high <= ids.high)
        pending.erase(pending.begin() + i);
    }
  }

private:
  struct Flag {
    Id op;
    Sym event;
  };

  /// Whether a loop holds both, but not what has released the wait so far.
  bool isCarried(Id wait, Id set, const Ids &earlierSets) const {
    Id loop = operations[set].parent;
    while (loop != None && (loop > wait || !operations[loop].loop))
      loop = operations[loop].parent;
    return loop != None && llvm::all_of(earlierSets, [&](Id earlier) { return earlier < loop; });
  }

  std::vector<Operation> &operations;
  std::vector<Flag> pending, waits;
};

} // namespace

void describePipes(llvm::ArrayRef<const Op *> ops, Function &record) {
  std::map<std::pair<std::string, std::string>, Channel> channels;
  const bool hasInstructions = llvm::any_of(ops, [](const Op *op) { return ascend::opcodeOf(*op); });
  for (auto [op, operation] : llvm::zip(ops, record.operations)) {
    const std::optional<Opcode> opcode = ascend::opcodeOf(*op);
    if (op->kind == OpKind::LoadScalar && hasInstructions) {
      operation.instruction = isa::infoOf(Opcode::LoadScalar).spelling;
      operation.pipe = nameOf(isa::Pipe::S);
    }
    if (!opcode)
      continue;
    const isa::InstrInfo &info = isa::infoOf(*opcode);
    operation.instruction = info.spelling;
    operation.pipe = nameOf(info.pipe);
    if (!info.isSync())
      continue;
    const std::optional<Sym> event = eventOf(*op);
    const Sync &sync =
        operation.sync.emplace(actionOf(*opcode), textOf(*op, attr::from), textOf(*op, attr::to),
                               event ? std::optional(scalarOf(*event)) : std::nullopt);
    operation.pipe = *opcode == Opcode::WaitFlag ? sync.to : sync.from;
    if (info.form != isa::Form::Flag || !event || event->isFloat())
      continue;
    Channel &channel = channels.try_emplace({sync.from, sync.to}, record.operations).first->second;
    *opcode == Opcode::SetFlag ? channel.set(operation.magic, *event) : channel.wait(operation.magic, *event);
  }
}

} // namespace ptoc::dump
