#include "Tools/Graphs/Dump/Describe.h"

#include "IR/OpViews.h"
#include "IR/Text.h"
#include "Target/Ascend/Passes.h"
#include "Tools/Graphs/Dump/Dataflow.h"
#include "Tools/Graphs/Dump/Pipes.h"
#include "Tools/Graphs/Dump/Roles.h"

#include "llvm/Support/xxhash.h"

#include <set>

namespace ptoc::dump {
namespace {

/// By the name that a call gives: a block, or the two of a mixed task.
using Callees = llvm::StringMap<std::vector<Callee>>;

Attributes attributesOf(const Op &op, llvm::StringRef except) {
  Attributes attributes;
  for (const Attr &attr : op.attrs)
    if (attr.name != except)
      attributes.entries.push_back(
          {attr.name.str(), attr.kind == Attr::Kind::List,
           attr.kind == Attr::Kind::Text ? Scalars{{attr.text}} : scalarsOf(attr.scalars)});
  std::ranges::sort(attributes.entries, {}, &Attribute::name);
  return attributes;
}

class FunctionDescriber {
public:
  FunctionDescriber(const ptoc::Function &source, Function &record, const Callees &callees)
      : source(source), record(record), callees(callees), flow(source, record) {}

  void run(const isa::Machine *machine) {
    visit(source.body, None, 0);
    flow.finish();
    describePipes(ops, record);
    if (machine && record.isBlock() && hasTiles)
      describeMemory(*machine);
    describeUses();
    describeTopology();
  }

private:
  void visit(const Region &region, Id parent, int64_t arm) {
    for (const Op *op : region) {
      if (op->kind == OpKind::Touch)
        continue;
      const Id magic = std::ssize(ops);
      ops.push_back(op);
      record.operations.push_back(describe(*op, magic, parent, arm));
      if (record.operations.back().role == role::Box)
        visitInside(*op, magic);
    }
  }

  void visitInside(const Op &op, Id magic) {
    if (op.kind == OpKind::If || op.kind == OpKind::Sides) {
      const Dataflow::Contents before = flow.contents();
      visit(op.regions[0], magic, 0);
      const Dataflow::Contents afterThen = flow.beginElse(before);
      visit(op.regions[1], magic, 1);
      flow.closeBranch(before, afterThen);
    } else if (op.kind == OpKind::For && !ForOp(op).independent()) {
      const Dataflow::Contents before = flow.contents();
      visit(op.body(), magic, 0);
      flow.closeLoop(before, [&](Id tensor) { return lastReaders.lookup(tensor) > magic; });
    } else {
      const Op *outerGrid = std::exchange(grid, op.kind == OpKind::Grid ? &op : grid);
      visit(op.body(), magic, 0);
      grid = outerGrid;
    }
  }

  Operation describe(const Op &op, Id magic, Id parent, int64_t arm) {
    Operation operation{.magic = magic,
                        .subgraph = record.isBlock() ? record.magic : None,
                        .parent = parent,
                        .region = arm,
                        .opcode = ascend::spellingOf(op),
                        .role = roleOf(op),
                        .attributes = attributesOf(op, attr::instruction.name),
                        .variable = op.variable ? op.variable->str() : "",
                        .label = op.label.str(),
                        .origin = originOf(op.location)};
    if (op.kind == OpKind::For)
      operation.loop = record.loops.emplace_back(operation.variable, scalarOf(ForOp(op).start()),
                                                 scalarOf(ForOp(op).stop()), scalarOf(ForOp(op).step()));
    if (op.kind == OpKind::Call || op.kind == OpKind::Grid)
      describeFootprints(op.regions.back(), operation);
    if (op.kind == OpKind::Call)
      describeCall(op, operation);
    else if (declaresStorage(op) || isAlias(op))
      describeDeclaration(op, operation);
    else if (op.kind != OpKind::Free)
      describeOperands(op, operation);
    describeShape(op, operation);
    for (Id input : operation.inputs)
      lastReaders[input] = magic;
    return operation;
  }

  void describeDeclaration(const Op &op, Operation &operation) {
    if (isAlias(op))
      return flow.alias(op.result, op.operands[0], ascend::TileOp(op).offset());
    hasTiles |= op.kind == OpKind::Instr;
    flow.declare(op.result, op);
    if (op.kind == OpKind::Alloc && AllocOp(op).zero())
      operation.outputs = {flow.write(op.result, true)};
  }

  void describeOperands(const Op &op, Operation &operation) {
    using enum isa::Role;
    for (const auto &[i, operand] : llvm::enumerate(op.operands))
      if (const isa::Role access = accessOf(op, i);
          access == Read || (access == Update && (flow.hasContents(operand) || !operand->definer)))
        operation.inputs.push_back(flow.read(operand));
    for (const auto &[i, operand] : llvm::enumerate(op.operands))
      if (const isa::Role access = accessOf(op, i); access != Read) {
        operation.outputs.push_back(flow.write(operand, access != Write || covers(op, *operand)));
        record.tensors[operation.outputs.back()].isScratch = access == Scratch;
      }
    if (op.result)
      operation.outputs.push_back(flow.define(op, windowOf(op)));
    if (const Attr *offset = op.find(attr::offset))
      (op.result || op.variable || !writesBuffer(op) ? operation.fromOffset : operation.toOffset) =
          scalarsOf(offset->scalars);
    else if (const Attr *at = op.find(isExtraction(op) ? attr::args : attr::index))
      operation.fromOffset = scalarsOf(at->scalars);
  }

  static bool writesBuffer(const Op &op) {
    return !op.operands.empty() && accessOf(op, op.operands.size() - 1) != isa::Role::Read;
  }

  /// Where the result lies in the first operand, if it is only a window of that.
  static std::optional<Syms> windowOf(const Op &op) {
    if (op.kind == OpKind::Read)
      return Syms(op.result->type.rank(), 0);
    const bool staysInPlace =
        op.kind == OpKind::Copy && op.result->type.memory == op.operands[0]->type.memory;
    return (op.kind == OpKind::View && !hasSteps(op)) || staysInPlace
               ? std::optional(Syms(WindowOp(op).offsets()))
               : std::nullopt;
  }

  void describeShape(const Op &op, Operation &operation) const {
    const auto tile = llvm::find_if(op.operands, [](const Value *value) { return !value->type.isBuffer(); });
    const Value *shaped = op.result ? op.result : tile != op.operands.end() ? *tile : nullptr;
    if (op.kind == OpKind::MatmulInto)
      shaped = op.operands.back();
    if (shaped)
      operation.shape = scalarsOf(shaped->type.shape);
    if (shaped && (grid || record.isBlock()) && !shaped->type.isBuffer())
      operation.tile = {operation.shape, grid ? std::optional(scalarOf(GridOp(grid).count())) : std::nullopt};
    if (const Attr *extent = op.find(attr::extent))
      operation.shape = scalarsOf(extent->scalars);
    if (op.kind == OpKind::Call || op.kind == OpKind::Grid)
      operation.tile = {{}, scalarOf(*op.get(attr::count))};
    if (!hintOf(op).empty())
      (operation.tile ? *operation.tile : operation.tile.emplace()).hint = hintOf(op);
  }

  void describeFootprints(const Region &touches, Operation &operation) const {
    for (const Op *touch : touches)
      if (touch->kind == OpKind::Touch)
        operation.footprints.push_back(
            {flow.rawOf(touch->operands[0]), TouchOp(touch).write(), attributesOf(*touch, attr::write.name)});
  }

  void describeCall(const Op &call, Operation &operation) {
    const auto findTouch = [&](const Value *buffer, bool writes) {
      const auto found = llvm::find_if(call.body(), [&](const Op *touch) {
        return touch->kind == OpKind::Touch && touch->operands[0] == buffer &&
               TouchOp(touch).write() == writes;
      });
      return found == call.body().end() ? nullptr : *found;
    };
    // A temporary that is new to this call is one in which its stages meet, and no input.
    for (const Value *buffer : call.operands)
      if (!findTouch(buffer, true) ||
          (findTouch(buffer, false) && (flow.hasContents(buffer) || !buffer->definer)))
        operation.inputs.push_back(flow.read(buffer));
    for (const Value *buffer : call.operands)
      if (const Op *touch = findTouch(buffer, true))
        operation.outputs.push_back(flow.write(buffer, findTouch(buffer, false) || covers(*touch, *buffer)));

    Invocation &invocation = operation.invocation.emplace(Ids(), operation.inputs, operation.outputs);
    for (const Value *buffer : call.operands)
      invocation.buffers.push_back(flow.rawOf(buffer));
    const std::vector<Callee> &blocks = callees.at(CallOp(call).callee());
    for (const Callee &block : blocks) {
      invocation.blocks.push_back(block.id);
      if (called.insert(block.id).second)
        record.callees.push_back(block);
    }
    operation.subgraph = blocks.front().id;
    operation.calleeHash = blocks.front().hash;
  }

  void describeMemory(const isa::Machine &machine) {
    ascend::requireForm(source, ascend::Form::Instructions);
    for (isa::Memory memory : ascend::memoriesOf(source)) {
      record.capacities.push_back({"MEM_" + std::string(nameOf(memory)), machine.usableBytesOf(memory)});
      for (const auto &[storage, first, last] : ascend::livesOfTiles(source, memory)) {
        RawTensor &raw = record.rawTensors[flow.rawOf(storage)];
        raw.life = {first, last};
        raw.copies = ascend::TileOp(storage->definer).slot() ? 2 : 1;
        if (ascend::TileOp(storage->definer).address()) {
          const int64_t address = std::max<int64_t>(0, *ascend::TileOp(storage->definer).address());
          raw.addresses = {address, address + ascend::storageBytesOf(storage)};
        }
      }
    }
  }

  /// Gives each tensor its life, and the memory that its readers take it to if they agree on one.
  void describeUses() {
    std::vector<std::set<std::string>> wanted(record.tensors.size());
    for (const auto &[op, operation] : llvm::zip(ops, record.operations)) {
      for (Id id : llvm::concat<const Id>(operation.inputs, operation.outputs)) {
        std::optional<Interval> &life = record.tensors[id].life;
        life = {life ? life->front() : operation.magic, operation.magic};
      }
      const bool moves =
          operation.inputs.size() == 1 && operation.outputs.size() == 1 && op->kind != OpKind::Call;
      for (Id id : operation.inputs)
        wanted[id].insert(record.tensors[moves ? operation.outputs[0] : id].asIs);
    }
    for (auto [tensor, levels] : llvm::zip(record.tensors, wanted)) {
      tensor.addresses = record.rawTensors[tensor.raw].addresses;
      if (levels.size() == 1 && *levels.begin() != UnknownMemory)
        tensor.toBe = *levels.begin();
    }
  }

  void describeTopology() {
    std::vector<std::vector<size_t>> writers(record.tensors.size()); // As positions in the topology.
    for (const Operation &call : record.operations) {
      if (!call.invocation)
        continue;
      for (Id input : call.inputs)
        for (size_t writer : writers[input])
          if (Ids &successors = record.topology[writer].calls;
              successors.empty() || successors.back() != call.magic)
            successors.push_back(call.magic);
      for (Id output : call.outputs)
        writers[output].push_back(record.topology.size());
      record.topology.push_back({call.magic});
    }
  }

  const ptoc::Function &source;
  Function &record;
  const Callees &callees;
  Dataflow flow;
  std::vector<const Op *> ops;
  llvm::DenseMap<Id, Id> lastReaders;
  std::set<Id> called;
  const Op *grid = nullptr;
  bool hasTiles = false;
};

Function headOf(const ptoc::Function &source, size_t position, GraphType type) {
  return {.name = source.name,
          .hash = hashOf(printBare(source)),
          .core = source.core ? std::string(nameOf(*source.core)) : "",
          .magic = static_cast<Id>(position),
          .graphType = type,
          .origin = originOf(source.location)};
}

} // namespace

std::vector<Function> describe(const Program &program) {
  const GraphType kernelType = program.stage == Stage::Tensor ? GraphType::Tensor
                               : program.stage == Stage::Tile ? GraphType::Tile
                                                              : GraphType::Execute;
  std::vector<Function> functions;
  Callees callees;
  for (const auto &[i, kernel] : llvm::enumerate(program.kernels))
    functions.push_back(headOf(*kernel, i, kernelType));
  size_t position = 0;
  for (const Task &task : program.tasks)
    for (const ptoc::Function *block : task.blocks) {
      const Function &head = functions.emplace_back(headOf(*block, position++, GraphType::Block));
      callees[task.name].push_back({head.magic, head.name, head.hash});
    }

  const std::optional<TargetKind> target = parseTargetKind(program.target);
  const isa::Machine *machine = target && target != TargetKind::Host ? &isa::machineFor(*target) : nullptr;
  for (Function &record : functions)
    FunctionDescriber(*(record.isBlock() ? program.blocks : program.kernels)[record.magic], record, callees)
        .run(machine);
  return functions;
}

std::string hashOf(llvm::StringRef text) { return std::to_string(llvm::xxh3_64bits(text)); }

Scalar scalarOf(Sym sym) { return {sym.str(), sym.constant()}; }

Scalars scalarsOf(llvm::ArrayRef<Sym> syms) {
  Scalars scalars;
  for (Sym sym : syms)
    scalars.push_back(scalarOf(sym));
  return scalars;
}

Origin originOf(const Location *location) {
  Origin origin;
  for (const Location *place = location; place; place = place->caller)
    (place == location ? origin.at : origin.inlinedAt.emplace_back()) = {place->file.str(), place->line};
  return origin;
}

std::string levelOf(Memory memory) {
  return memory == Memory::None ? UnknownMemory
         : memory == Memory::GM ? GlobalMemory
                                : "MEM_" + nameOf(memory).upper();
}

} // namespace ptoc::dump
