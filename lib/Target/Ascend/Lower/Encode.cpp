// Turns finished blocks into the device program that a module stores and the simulator runs. Tiles and
// buffers get numbers, and each scalar expression becomes steps on registers:
//
//   instr %0, %x op="LoadVec" offset=64*$trip    =>    r5 = mul r4, 64
//                                                      LoadVec tile 0, buffer 0 at r5
#include "Target/Ascend/Instr.h"
#include "Target/Ascend/Passes.h"
#include "Target/BuildModule.h"
#include "Target/ScalarLowering.h"

namespace ptoc::ascend {
namespace {

/// Numbers source places and labels in order of first use.
class Origins {
public:
  explicit Origins(isa::Program &program) : program(program) {}

  isa::Origin of(const Op &op) {
    isa::Origin origin;
    if (const Location *at = op.location) {
      origin.point = points.try_emplace({at->file, at->line, at->column}, points.size()).first->second;
      if (origin.point == program.points.size())
        program.points.push_back(pointOf(at));
    }
    if (!op.label.empty()) {
      origin.label = labels.try_emplace(op.label, labels.size()).first->second;
      if (origin.label == program.labels.size())
        program.labels.push_back(op.label.str());
    }
    return origin;
  }

private:
  isa::Program &program;
  std::map<std::tuple<llvm::StringRef, uint32_t, uint32_t>, uint32_t> points;
  std::map<llvm::StringRef, uint32_t> labels;
};

class BlockEncoder {
public:
  BlockEncoder(isa::Block &out, Origins &origins) : out(out), origins(origins), scalars(out.registers) {}

  void encode(const Function &block) {
    out.name = block.name;
    out.core = block.core == Core::Cube ? CoreKind::Cube : CoreKind::Vector;
    encodeRegion(block.body, out.body, [&] { defineParameters(block); });
  }

private:
  void defineParameters(const Function &block) {
    for (const Parameter &parameter : block.parameters) {
      if (!parameter.buffer) {
        out.scalars.push_back(scalars.define(parameter.scalar));
        continue;
      }
      numbers[parameter.buffer] = out.buffers.size();
      out.buffers.push_back(parameter.name);
    }
    for (Reg *end : {&out.end, &out.begin}) {
      *end = out.scalars.back();
      out.scalars.pop_back();
    }
  }

  void encodeRegion(const Region &region, isa::Body &body, llvm::function_ref<void()> define = [] {}) {
    scalars.enterScope([&](const ScalarInstr &instr) { body.emplace_back(instr); });
    define();
    for (const Op *op : region)
      encode(*op, body);
    scalars.leaveScope();
  }

  void encode(const Op &op, isa::Body &body) {
    if (op.kind == OpKind::Let)
      scalars.alias(*op.variable, LetOp(op).value());
    else if (op.kind == OpKind::For)
      body.emplace_back(encodeLoop(op));
    else if (op.kind == OpKind::If)
      body.emplace_back(encodeBranch(op));
    else if (op.kind == OpKind::LoadScalar)
      body.emplace_back(encodeRead(op));
    else if (op.kind == OpKind::Check)
      body.emplace_back(encodeCheck(op));
    else if (op.result)
      declare(op);
    else if (const auto opcode = opcodeOf(op))
      body.emplace_back(encodeInstruction(op, *opcode));
    else
      body.emplace_back(encodeScalarStep(op));
  }

  isa::Loop encodeLoop(const Op &op) {
    isa::Loop loop{.begin = scalars.lower(ForOp(op).start()),
                   .end = scalars.lower(ForOp(op).stop()),
                   .step = scalars.lower(ForOp(op).step())};
    encodeRegion(op.body(), loop.body, [&] { loop.index = scalars.define(*op.variable); });
    return loop;
  }

  isa::Branch encodeBranch(const Op &op) {
    isa::Branch branch{scalars.lower(IfOp(op).condition())};
    encodeRegion(op.regions[0], branch.then);
    encodeRegion(op.regions[1], branch.otherwise);
    return branch;
  }

  isa::Instr encodeRead(const Op &op) {
    const LoadScalarOp read(op);
    return {.op = isa::Opcode::LoadScalar,
            .gm = {numbers.at(read.buffer()), read.dtype(), scalars.lower(read.offset())},
            .result = scalars.define(*op.variable),
            .origin = origins.of(op)};
  }

  isa::Check encodeCheck(const Op &op) {
    const CheckOp check(op);
    Diagnostic at = diagnose(op.location, parseErrorCode(check.code()).value(), check.message().str());
    return {scalars.lower(check.condition()),
            at.code,
            std::move(at.message),
            scalars.lower(check.args()),
            std::move(at.where),
            std::move(at.notes)};
  }

  ScalarInstr encodeScalarStep(const Op &op) {
    const std::vector<Reg> arguments = scalars.lower(StepOp(op).args());
    return {StepOp(op).function(), scalars.define(*op.variable), arguments.front(), arguments.back()};
  }

  void declare(const Op &op) {
    const Type &type = op.result->type;
    const Op &storage = *storageOf(op.result)->definer;
    numbers[op.result] = out.tiles.size();
    out.tiles.push_back({memoryOf(type), type.dtype, TileOp(op).layout(), rowsOf(type), colsOf(type),
                         scalars.lower(type.valid[0]), scalars.lower(type.valid[1]),
                         scalars.lower(addressOf(op.result)), TileOp(storage).name().str()});
  }

  isa::GmOperand gmOperandOf(const Op &op) {
    const isa::Tile &tile = out.tiles[numbers.at(op.operands[0])];
    Reg runs = tile.linesAreColumns() ? tile.validCols : tile.validRows;
    if (opcodeOf(op) == isa::Opcode::LoadPanels)
      runs = scalars.lower(floorDiv(op.operands[0]->type.valid[1], isa::BlockBytes / sizeOf(tile.type)));
    return {numbers.at(op.operands.back()),
            op.get(attr::dtype).value_or(tile.type),
            scalars.lower(Instruction(op).offset()),
            {{runs, scalars.lower(Instruction(op).stride())}}};
  }

  isa::Instr encodeInstruction(const Op &op, isa::Opcode opcode) {
    const isa::FormInfo &form = isa::formOf(opcode);
    isa::Instr instr{.op = opcode,
                     .round = op.get(attr::round).value_or(isa::RoundMode{}),
                     .saturate = op.get(attr::saturate).value_or(false),
                     .compare = op.get(attr::compare).value_or(isa::CompareMode{}),
                     .from = Instruction(op).from(),
                     .to = Instruction(op).to(),
                     .origin = origins.of(op)};
    for (int i = 0; i < form.tileCount; ++i)
      instr.tiles.push_back(numbers.at(op.operands[i]));
    if (form.scalarCount > 0)
      instr.scalars = scalars.lower(Instruction(op).args());
    if (form.readsGm || form.writesGm)
      instr.gm = gmOperandOf(op);
    if (op.variable)
      instr.result = scalars.define(*op.variable);
    return instr;
  }

  isa::Block &out;
  Origins &origins;
  ScalarLowering scalars;
  llvm::DenseMap<const Value *, uint32_t> numbers; ///< Of tiles and of buffers.
};

} // namespace

isa::Program encodeBlocks(const Program &program, TargetKind target) {
  isa::Program encoded{.target = target, .tasks = describeTasks(program)};
  Origins origins(encoded);
  for (const auto &block : program.blocks) {
    requireForm(*block, Form::Placed);
    BlockEncoder(encoded.blocks.emplace_back(), origins).encode(*block);
  }
  isa::verify(encoded);
  return encoded;
}

} // namespace ptoc::ascend
