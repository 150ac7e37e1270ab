#include "Runtime/Module/Module.h"

namespace ptoc {
namespace {

using namespace control;

void require(bool holds, std::string_view problem) {
  if (!holds)
    throw Error(ErrorCode::BadModule, std::string(problem));
}

/// Checks the uses of one register file.
class RegisterChecker {
public:
  RegisterChecker(const RegisterFile &registers, size_t argumentCount)
      : registers(registers), argumentCount(argumentCount) {
    require(argumentCount <= registers.size(), "a kernel has fewer registers than arguments");
  }

  void use(std::span<const Reg> regs) const {
    for (Reg reg : regs)
      require(reg < registers.size(), "a kernel uses a register that does not exist");
  }
  void use(std::initializer_list<Reg> regs) const { use(std::span(regs)); }

  void define(Reg reg) const {
    use({reg});
    require(reg >= argumentCount && !registers[reg].isConstant, "a kernel sets an argument or a constant");
  }

  void operator()(const ScalarInstr &instr) const {
    define(instr.result);
    use({instr.a, instr.b});
  }

private:
  const RegisterFile &registers;
  size_t argumentCount;
};

class StatementChecker : RegisterChecker {
public:
  StatementChecker(const Signature &signature, const Program &program, const DeviceCode &code)
      : RegisterChecker(program.registers, signature.argumentCount()), parameters(signature.parameters),
        bufferCount(program.bufferCount), code(code) {}

  using RegisterChecker::operator();
  void operator()(const Loop &loop) const {
    define(loop.index);
    use({loop.start, loop.stop, loop.step});
  }
  void operator()(const Branch &branch) const { use({branch.condition}); }
  void operator()(const Check &check) const {
    use({check.condition});
    use(check.arguments);
  }
  void operator()(const ReadScalar &read) const {
    define(read.result);
    use({read.offset});
    useBuffer(read.buffer);
  }
  void operator()(const Allocate &allocate) const {
    use({allocate.bytes});
    useTemporary(allocate.buffer);
  }
  void operator()(const Free &free) const { useTemporary(free.buffer); }
  void operator()(const EndBatch &) const {}
  void operator()(const Print &print) const { use(print.arguments); }
  void operator()(const PrintTensor &print) const {
    require(!print.axes.empty() && print.axes.size() <= MaxRank, "a printed tensor has an impossible rank");
    useBuffer(print.buffer);
    use({print.offset});
    for (const PrintedAxis &axis : print.axes)
      use({axis.size, axis.valid, axis.stride});
  }

  void operator()(const Exchange &exchange) const {
    require(exchange.elementSize > 0, "an exchange has elements of no size");
    use(exchange.arguments);
    use({exchange.condition, exchange.offset, exchange.step, exchange.count, exchange.stop, exchange.size});
    useBuffer(exchange.source);
    useBuffer(exchange.counts.value_or(exchange.source));
    check({exchange.target, /*isWrite=*/true});
  }

  void operator()(const Call &call) const {
    require(call.task < code.tasks.size(), "a kernel calls a task that does not exist");
    const BlockInfo &block = code.blocks[code.tasks[call.task].blocks.front()];
    require(call.buffers.size() == block.bufferCount && call.scalars.size() == block.scalarCount,
            "a kernel calls a task with the wrong number of arguments");
    use({call.gridSize});
    use(call.scalars);
    for (BufferId buffer : call.buffers)
      useBuffer(buffer);
    for (const Footprint &footprint : call.footprints)
      check(footprint);
  }

private:
  void check(const Footprint &footprint) const {
    useBuffer(footprint.buffer);
    require(!footprint.isWrite || footprint.buffer >= parameters.size() ||
                parameters[footprint.buffer].isOutput(),
            "a kernel writes to a read-only parameter");
    if (!footprint.region)
      return;
    require(footprint.region->elementSize > 0, "a footprint has elements of no size");
    use({footprint.region->offset});
    for (const FootprintAxis &axis : footprint.region->axes)
      use({axis.extent, axis.stride});
  }

  void useBuffer(BufferId buffer) const {
    require(buffer < bufferCount && (buffer >= parameters.size() || parameters[buffer].isTensor()),
            "a kernel uses a buffer that does not exist");
  }
  void useTemporary(BufferId buffer) const {
    useBuffer(buffer);
    require(buffer >= parameters.size(), "a kernel allocates or frees a parameter");
  }

  const std::vector<ParameterInfo> &parameters;
  uint32_t bufferCount;
  const DeviceCode &code;
};

void validate(const TaskInfo &task, const std::vector<BlockInfo> &blocks) {
  for (uint32_t block : task.blocks)
    require(block < blocks.size(), "a task holds a block that does not exist");
  require(task.blocks.size() == 1 ||
              (task.blocks.size() == 2 && areSides(blocks[task.cubeSide()], blocks[task.vectorSide()])),
          "a task is neither one block, nor a cube side and a vector side");
}

void validate(const Signature &signature) {
  const RegisterChecker checker(signature.registers, signature.argumentCount());
  std::ranges::for_each(signature.code, checker);
  for (const ParameterInfo &parameter : signature.parameters) {
    require(parameter.isTensor() != parameter.shape.empty() && parameter.shape.size() <= MaxRank,
            "a parameter has an impossible rank");
    require(!parameter.stridedAxes || *parameter.stridedAxes < parameter.shape.size(),
            "a parameter has strides on axes that cannot have them");
    require(!parameter.sharedWith || (*parameter.sharedWith < signature.parameters.size() &&
                                      signature.parameters[*parameter.sharedWith].isOutput()),
            "a parameter shares memory with an output that does not exist");
    for (const Dimension &dimension : parameter.shape)
      checker.use({dimension.value});
  }
}

void validate(const Signature &signature, const Program &program, const DeviceCode &code) {
  const StatementChecker checker(signature, program, code);
  const size_t parameterCount = signature.parameters.size();
  size_t allocations = 0;
  forEachStatement(program.body, [&](const Statement &statement) {
    std::visit(checker, statement.action);
    allocations += std::holds_alternative<Allocate>(statement.action);
  });
  require(program.bufferCount >= parameterCount && program.bufferCount <= parameterCount + allocations,
          "a kernel has the wrong number of buffers");
}

} // namespace

void validate(const Module &module) {
  require(module.stitchMax >= 1 && module.stitchMax <= LargestStitchMax, "its stitch limit is out of range");
  const std::optional<DeviceLibrary> &library = module.code.library;
  require(!library || (library->device != DeviceKind::Sim && module.code.target != TargetKind::Host),
          "its library is for a device that takes none");
  for (const TaskInfo &task : module.code.tasks)
    validate(task, module.code.blocks);
  for (const Kernel &kernel : module.kernels) {
    validate(kernel.signature);
    validate(kernel.signature, kernel.program, module.code);
    if (kernel.printingTwin)
      validate(kernel.signature, *kernel.printingTwin, module.code);
  }
  if (!module.layouts)
    return;
  for (const Module &layout : *module.layouts) {
    require(!layout.layouts && layout.code.target == module.code.target, "a layout does not fit its module");
    validate(layout);
  }
}

} // namespace ptoc
